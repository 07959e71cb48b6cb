// The CEL library differs from Kubernetes in a few places, and has no limit on cost. So a selector is
// parsed, and written out again with calls to the functions of environment.ts in those places.
import type { ASTNode } from '@marcbachmann/cel-js';

const LOOPS = ['all', 'exists', 'exists_one', 'map', 'filter'];
/** The library's own `matches` can backtrack without bound, and its `join` is not charged for. */
const REPLACED = ['matches', 'join'];
/** So many characters of a loop's body cost about as much as one step does in Kubernetes. */
const CHARACTERS_PER_STEP = 8;

/** @param bound The variables that `cel.bind` and loops have declared around the node. */
export function rewrite(node: ASTNode, bound: string[] = []): string {
  const text = (child: ASTNode): string => rewrite(child, bound);
  switch (node.op) {
    case 'value':
      return `(${node.input.slice(node.start, node.end)})`;
    case 'id':
      // A variable can hold a value of any size, so each use is charged for.
      return bound.includes(node.args) ? `charged_(${node.args}, 1)` : node.args;
    case '.':
    case '.?':
      return `${text(node.args[0])}${node.op}${node.args[1]}`;
    case '[]':
    case '[?]': {
      const [owner, key] = node.args.map(text);
      return `cel.bind(key_, ${key}, withDomain_(${owner}, key_)${node.op.slice(0, -1)}key_])`;
    }
    case 'call':
      return rewriteCall(...node.args, bound);
    case 'rcall':
      return rewriteMethod(...node.args, bound);
    case 'list':
      return `[${node.args.map(text).join(', ')}]`;
    case 'map':
      return `{${node.args.map((entry) => entry.map(text).join(': ')).join(', ')}}`;
    case '?:':
      return `(${text(node.args[0])} ? ${text(node.args[1])} : ${text(node.args[2])})`;
    case '!_':
    case '-_':
      return `(${node.op[0]}${text(node.args)})`;
    default:
      return `(${node.args.map(text).join(` ${node.op} `)})`;
  }
}

function rewriteCall(name: string, args: ASTNode[], bound: string[]): string {
  const [first] = args;
  if (name === 'has' && args.length === 1 && first?.op === '.') {
    return `has_(${rewrite(first.args[0], bound)}, '${first.args[1]}')`;
  }
  const texts = args.map((arg) => rewrite(arg, bound));
  return name === 'matches'
    ? `${texts[0]}.matches_(${texts.slice(1).join()})`
    : `${name}(${texts.join()})`;
}

function rewriteMethod(name: string, receiver: ASTNode, args: ASTNode[], bound: string[]): string {
  const owner = rewrite(receiver, bound);
  const [variable, ...rest] = args;
  if (variable?.op === 'id' && name === 'bind' && rest.length === 2) {
    const body = rewrite(rest[1]!, [...bound, variable.args]);
    return `${owner}.bind(${variable.args}, ${rewrite(rest[0]!, bound)}, ${body})`;
  }
  if (variable?.op === 'id' && LOOPS.includes(name) && rest.length > 0) {
    const steps = Math.ceil((rest.at(-1)!.end - variable.start) / CHARACTERS_PER_STEP);
    const body = rest.map((arg) => rewrite(arg, [...bound, variable.args]));
    return `charged_(${owner}, ${steps}).${name}(${variable.args}, ${body.join()})`;
  }
  const method = REPLACED.includes(name) ? `${name}_` : name;
  return `${owner}.${method}(${args.map((arg) => rewrite(arg, bound)).join()})`;
}
