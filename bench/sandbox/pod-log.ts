import type { Api } from '../../sandbox/api.js';
import { Path, type Metadata } from '../../sandbox/objects.js';

interface Pod {
  metadata: Metadata & { ownerReferences?: { kind: string }[] };
  spec?: { nodeName?: string };
  status?: { conditions?: { reason?: string }[] };
}

interface Entry {
  app?: string;
  markedAt?: number;
  placed: boolean;
}

/** Follows what the scheduler does with the pods of Deployments, through a watch of its own. */
export class PodLog {
  private readonly entries = new Map<string | undefined, Entry>();

  static async start(api: Api): Promise<PodLog> {
    const log = new PodLog();
    await api.watch<Pod>(Path.pods, (type, pod) => {
      if (type === 'DELETED') log.entries.delete(pod.metadata.uid);
      else if (pod.metadata.ownerReferences?.[0]?.kind === 'ReplicaSet') log.note(pod);
    }).synced;
    return log;
  }

  /** When the watch showed each Unschedulable mark, in order. A mark's own time is in seconds. */
  marks(app?: string): number[] {
    return this.of(app)
      .flatMap(({ markedAt }) => markedAt ?? [])
      .sort((a, b) => a - b);
  }

  placed(app?: string): number {
    return this.of(app).filter(({ placed }) => placed).length;
  }

  private of(app?: string): Entry[] {
    return [...this.entries.values()].filter((entry) => !app || entry.app === app);
  }

  private note({ metadata: { uid, labels }, spec, status }: Pod): void {
    const marked = status?.conditions?.some(({ reason }) => reason === 'Unschedulable');
    this.entries.set(uid, {
      app: labels?.app,
      markedAt: this.entries.get(uid)?.markedAt ?? (marked ? Date.now() : undefined),
      placed: spec?.nodeName !== undefined,
    });
  }
}
