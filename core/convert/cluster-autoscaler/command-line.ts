// Finds Cluster Autoscaler's arguments in a command line or a script.

/** The program's name: alone, at the end of a path, or in the name of an image. */
const PROGRAM = /^([^-].*\/|\/)?cluster-autoscaler(-amd64|-arm64)?([:@]\S+)?$/;
const WORD = /(?:"[^"]*"|'[^']*'|[^\s"';])+|[\n;]/g;
const END_OF_COMMAND = /^(\n|;|&&?|\|\|?|\d?>.*)$/;
const YAML_OR_JSON = /^\s*([[{]|- |---|["']?[\w./-]+["']?\s*:(\s|$))/;

export function isProgram(word: string): boolean {
  return PROGRAM.test(word);
}

/** Whether a file holds a command line or a script, and not YAML or JSON. */
export function isCommandLine(text: string): boolean {
  const first = text.split(/[\r\n]/).find((line) => !/^\s*(#|$)/.test(line)) ?? '';
  return !YAML_OR_JSON.test(first) && argumentsIn(text).length > 0;
}

/** The words that follow the program's name, or all of them if the text has nothing but flags. */
export function argumentsIn(script: string): string[] {
  const words = wordsOf(script);
  const isFlag = (at: number): boolean => /^(--?[a-z]|[\u2010-\u2015])/.test(words[at] ?? '');
  const start = words.findLastIndex((word, at) => isProgram(word) && isFlag(at + 1)) + 1;
  if (!isFlag(start)) return [];
  const rest = words.slice(start);
  const end = rest.findIndex((word) => END_OF_COMMAND.test(word));
  return end < 0 ? rest : rest.slice(0, end);
}

/** Splits as a shell does, but expands nothing. A line that starts with a flag goes on from the last. */
function wordsOf(script: string): string[] {
  const joined = script
    .split(/[\r\n]/)
    .map((line) => line.replace(/(^|\s)#.*/, '').trim())
    .filter(Boolean)
    .join('\n')
    .replace(/\\\n|\n(?=--?[a-z]|[\u2010-\u2015])/g, ' ');
  return (joined.match(WORD) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}
