// Readers of flag values. Commander puts the flag and the value in front of each refusal.
import { InvalidArgumentError, Option, type Command } from 'commander';
import { isSafeForTokens } from '../adapters/http/base-url.js';
import { MIB, parseQuantity } from '../core/scheduling/quantity.js';
import { formatDuration, HOUR, parseDuration } from '../core/time.js';
import type { ProviderFlag } from '../providers/provider.js';

type Reader<T> = (text: string) => T;

/** With no host, every interface. Port 0 takes a free one. */
export type ListenAddress = { host?: string; port: number } | 'off';

/** Node's timers cannot wait much longer. */
const LONGEST_TIMER = 500 * HOUR;
const DNS_LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const HOST_AND_PORT = /^(?:\[([0-9a-fA-F:.]+)\]|([\w.-]*)):(\d{1,5})$/;

/** A flag whose default is written as a user would write it. With no reader, it takes any text. */
export function flag(
  usage: string,
  help: string,
  read: Reader<unknown> = anyText,
  fallback?: string,
): Option {
  const option = new Option(usage, help).argParser((text) => read(text));
  return fallback === undefined ? option : option.default(read(fallback), fallback);
}

/** As in Go: `--name` alone is true, and `--name=false` is false. */
export function toggle(name: string, help: string, fallback?: boolean): Option {
  return flag(`${name} [bool]`, help, boolean, fallback?.toString());
}

export function providerFlag({ usage, help, type, default: fallback }: ProviderFlag): Option {
  const readers: Record<ProviderFlag['type'], Reader<unknown>> = {
    boolean,
    text: anyText,
    list,
    integer: integerFrom(0),
    positiveInteger: integerFrom(1),
    name: objectName,
    optionalName: (text) => text && objectName(text),
    namespace: namespaceName,
    prices,
    apiUrl,
  };
  return flag(type === 'boolean' ? `${usage} [bool]` : usage, help, readers[type], fallback);
}

export function addGroup(command: Command, heading: string, options: Option[]): Command {
  for (const option of options) command.addOption(option.helpGroup(`${heading}:`));
  return command;
}

/** The value of a flag that takes text. Charts pass an empty string for a flag that is not set. */
export function textOf(command: Command, key: string): string | undefined {
  return (command.getOptionValue(key) as string | undefined) || undefined;
}

export function refuse(expected: string): never {
  throw new InvalidArgumentError(`Expected ${expected}.`);
}

function boolean(text: string): boolean {
  if (/^(1|t|true)$/i.test(text)) return true;
  return /^(0|f|false)$/i.test(text) ? false : refuse('true or false');
}

export function anyText(text: string): string {
  return text;
}

export function oneOf<T extends string>(...choices: T[]): Reader<T> {
  return (text) =>
    choices.find((choice) => choice === text.toLowerCase()) ??
    refuse(`one of ${choices.join(', ')}`);
}

export function durationFrom(least: number, most = LONGEST_TIMER): Reader<number> {
  return (text) => {
    const ms = parseDuration(text) ?? refuse('a duration such as 90s, 10m or 1h30m');
    if (ms < least) refuse(`at least ${formatDuration(least)}`);
    return ms > most ? refuse(`at most ${formatDuration(most)}`) : Math.ceil(ms);
  };
}

export function integerFrom(least: number, most = 2 ** 31 - 1): Reader<number> {
  return (text) => {
    const value = /^\d+$/.test(text) ? Number(text) : NaN;
    const valid = value >= least && value <= most;
    return valid ? value : refuse(`a whole number from ${least} to ${most}`);
  };
}

export function amount(text: string): number {
  return /^\d{1,15}(\.\d+)?$/.test(text) ? Number(text) : refuse('a number such as 64 or 99.50');
}

export function mebibytes(text: string): number {
  const bytes = parseQuantity(text) ?? -1;
  // A bare 512 is 512 bytes, which nobody means.
  return bytes === 0 || bytes >= MIB ? bytes / MIB : refuse('a quantity such as 512Gi');
}

export function list(text: string): string[] {
  const items = text.split(',').map((item) => item.trim());
  return [...new Set(items.filter(Boolean))];
}

function prices(text: string): Record<string, number> {
  const pairs = list(text).map((item): [string, number] => {
    const [, id, price] = /^(\d+)=(\d{1,15}(?:\.\d+)?)$/.exec(item) ?? [];
    const valid = id !== undefined && Number(price) > 0;
    return valid ? [id, Number(price)] : refuse('sizes and their prices, such as 12=20,13=38.50');
  });
  return Object.fromEntries(pairs);
}

export function namespaceName(text: string): string {
  const valid = text.length <= 63 && new RegExp(`^${DNS_LABEL}$`).test(text);
  return valid ? text : refuse('a namespace: lower-case letters, digits and -');
}

export function objectName(text: string): string {
  const valid = text.length <= 253 && new RegExp(`^${DNS_LABEL}([.]${DNS_LABEL})*$`).test(text);
  return valid ? text : refuse('a Kubernetes name: lower-case letters, digits, - and .');
}

export function listenAddress(text: string): ListenAddress {
  if (text === '0') return 'off';
  const [, ipv6, host, port] = HOST_AND_PORT.exec(text) ?? [];
  if (!port || Number(port) > 65535) refuse('an address such as :8080 or 127.0.0.1:8080');
  return { host: ipv6 ?? (host || undefined), port: Number(port) };
}

export function serverAddress(text: string): string {
  if (text === '') return text;
  const [, ipv6, host, port] = HOST_AND_PORT.exec(text) ?? [];
  const valid = (ipv6 ?? host) && Number(port) > 0 && Number(port) <= 65535;
  return valid ? text : refuse('a host and port with no scheme, such as temporal.example.com:7233');
}

function apiUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !isSafeForTokens(url) || url.username || url.search) {
    refuse('an https address with no user or query');
  }
  return url.origin + url.pathname.replace(/\/+$/, '');
}
