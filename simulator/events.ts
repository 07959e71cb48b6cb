/** Why a pod was stopped though its workload still wanted it. */
export type EvictionReason = 'Drain' | 'Preemption' | 'MachineLost';

/** `pod` is a name that no other pod of the run has. */
export type Change =
  | { type: 'launched'; machine: string; offering: string }
  | { type: 'ready' | 'deleted'; machine: string }
  | { type: 'created'; pod: string; workload: string }
  | { type: 'bound'; pod: string; machine: string }
  | { type: 'evicted'; pod: string; reason: EvictionReason }
  | { type: 'removed'; pod: string };

/** One line of `--events`. `t` is in seconds from the start of the run. */
export type SimulationEvent = { t: number } & Change;
