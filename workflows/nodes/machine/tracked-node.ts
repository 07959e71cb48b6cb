import { defineQuery, setCurrentDetails, setHandler } from '@temporalio/workflow';
import { removalSummaryOf, type RemovalSummary } from '../../../core/lifecycle/removal-summary.js';
import type { MachineView } from '../../../core/lifecycle/view.js';
import type { ObjectRef } from '../../../core/api/names.js';
import type { Phase } from '../../../core/api/phases.js';
import { Changes } from '../../changes.js';
import { showFacets } from '../../display.js';
import { appendToLog, type RecentLog } from '../../details.js';
import { machineDetails } from './details.js';

export const machineStatusQuery = defineQuery<MachineView | undefined>('status');

/** An activity that acts on a VPSieNode, if its phase still calls for it, and returns its view. */
type Step = (ref: ObjectRef) => Promise<MachineView | undefined>;

/** A VPSieNode as its workflow last saw it. */
export class TrackedNode {
  /** Undefined once the record is gone. */
  view: MachineView | undefined;
  /** Outlives the record, for the summary of its removal. */
  private lastView: MachineView | undefined;
  private readonly log: RecentLog = [];
  readonly changes = new Changes();

  constructor(readonly ref: ObjectRef) {
    setHandler(machineStatusQuery, () => this.view, { description: 'The phase, and why' });
  }

  isIn(...phases: Phase[]): boolean {
    const { view } = this;
    return view !== undefined && !view.retained && !view.unchecked && phases.includes(view.phase);
  }

  async do(step: Step): Promise<void> {
    this.see(await step(this.ref));
  }

  see(view: MachineView | undefined): void {
    this.view = view ?? undefined;
    if (!view) return;
    this.lastView = view;
    showFacets({
      NodeGroup: view.group,
      Phase: view.phase,
      NodeName: view.nodeName,
      Offering: view.offering,
    });
    appendToLog(this.log, view.step ? `${view.phase}, ${view.step}` : view.phase);
    setCurrentDetails(machineDetails(view, this.log));
  }

  /** The workflow's result, once the record is gone. It also updates the details in the UI. */
  removalSummary(): RemovalSummary | undefined {
    if (!this.lastView) return undefined;
    const summary = removalSummaryOf(this.lastView, Date.now());
    appendToLog(this.log, 'Gone');
    setCurrentDetails(machineDetails(this.lastView, this.log, summary));
    return summary;
  }

  /** Resolves to true when the record or its Node changes, or to false at the phase's deadline. */
  async changedInTime(): Promise<boolean> {
    return this.changes.next(this.view?.deadline, `End of the wait in ${this.view?.phase}`);
  }
}
