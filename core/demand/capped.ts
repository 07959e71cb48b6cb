/** A group that would buy more to meet a demand, and the cap, pin or back-off that stops it. */
export interface Capped {
  group: string;
  reason: string;
}
