import { setDefaultSignalHandler } from '@temporalio/workflow';

/**
 * Takes the signals that came before the run's first task, in order of arrival. A named handler would
 * take all of its own at once, and so let a `resume` overtake the `pause` before it. Set the handlers
 * of all other signals first, since theirs would be dropped here.
 */
export function takeWaitingSignals<Name extends string>(
  names: Name[],
  accept: (name: Name, payload: unknown) => void,
): void {
  setDefaultSignalHandler((name, payload) => {
    if (names.includes(name as Name)) accept(name as Name, payload);
  });
  setDefaultSignalHandler(undefined);
}
