/** A program is missing or would not start. The message says why, and needs no stack trace. */
export class ProgramError extends Error {
  override name = 'ProgramError';
}
