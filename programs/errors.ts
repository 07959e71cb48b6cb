/** A program is missing or has failed. The message says why, and needs no stack trace. */
export class ProgramError extends Error {
  override name = 'ProgramError';
}
