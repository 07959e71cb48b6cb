// Names and messages come from users and clouds, and must stay text wherever we show them.

/** Removes control characters, which could steer a terminal. `kubectl` prints Events unescaped. */
export function withoutControls(text: string): string {
  return text.replaceAll('\t', ' ').replace(/[^\P{Cc}\n]|\p{Bidi_Control}/gu, '\uFFFD');
}

/** Cuts a user's text to a length that an error can quote. */
export function shortened(text: string): string {
  return text.length > 60 ? `${text.slice(0, 60)}…` : text;
}

/** For a name that Kubernetes does not check, such as that of a pod's owner. */
export function asName(text: string): string {
  return text.slice(0, 253).replace(/[^\w.-]/g, '_');
}

/** For the Temporal UI, which renders summaries and details as Markdown. */
export function escapeMarkdown(text: string): string {
  return (
    withoutControls(text)
      .replace(/[\\`*_[\]<>|~&]/g, '\\$&')
      // At the start of a line, these would begin a heading or a list.
      .replace(/^( *\d*)([#+=.)-])/gm, '$1\\$2')
      // No escape stops a bare address from becoming a link, but an invisible word joiner does.
      .replace(/(?<=:)(?=\/\/)|(?<=\bwww)(?=\.)|(?<=@)(?=\w)/gi, '\u2060')
  );
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
