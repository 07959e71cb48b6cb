// The commands that a NodeGroup takes. Workflows check their form here, so this file uses no zod.
const COMMAND_NAMES = ['pause', 'resume', 'resize', 'roll', 'rollback', 'approve'] as const;
const LARGEST_SIZE = 1000;

export type CommandName = (typeof COMMAND_NAMES)[number];

export interface Command {
  name: CommandName;
  payload?: unknown;
}

/** A size to pin, new bounds, or `auto` to unpin. */
export type Resize = number | 'auto' | { minNodes?: number; maxNodes?: number };

export function isCommand(message: { name: string }): message is Command {
  return COMMAND_NAMES.some((name) => name === message.name);
}

/** What is wrong with the command's input, whichever group it is for. */
export function whyInvalid({ name, payload }: Command): string | undefined {
  if (name === 'approve') return undefined;
  if (name !== 'resize') return isEmpty(payload) ? undefined : `${name} takes no input`;
  if (isResize(payload)) return undefined;
  const got = JSON.stringify(payload)?.slice(0, 100) ?? 'nothing';
  return `resize takes a size such as 5, bounds up to ${LARGEST_SIZE} such as {"minNodes":1,"maxNodes":9}, or "auto"; it got ${got}`;
}

/** The web UI's form and scripts send "nothing" in several ways. */
export function isEmpty(payload: unknown): boolean {
  return ['null', '""', '{}', '[]'].includes(JSON.stringify(payload ?? null));
}

function isResize(payload: unknown): boolean {
  if (payload === 'auto' || isSize(payload, 0)) return true;
  if (typeof payload !== 'object' || isEmpty(payload)) return false;
  return Object.entries(payload ?? {}).every(
    ([field, size]) =>
      (field === 'minNodes' && isSize(size, 0)) || (field === 'maxNodes' && isSize(size, 1)),
  );
}

function isSize(value: unknown, least: number): boolean {
  return (
    typeof value === 'number' && Number.isInteger(value) && value >= least && value <= LARGEST_SIZE
  );
}
