// The two ways to run a feature on Temporal: with a shared server, or with a private one.
import { aborted, Scope } from '../adapters/abort.js';
import { LeaderElection } from '../adapters/kubernetes/lease.js';
import { causeOf, pingTemporal } from '../adapters/temporal/client.js';
import { prepareEmbedded } from '../adapters/temporal/embedded.js';
import type { EmbeddedServer } from '../adapters/temporal/embedded-server.js';
import { installRuntime } from '../adapters/temporal/runtime.js';
import { SECOND } from '../core/time.js';
import { ProgramError } from '../programs/errors.js';
import type { TemporalServer } from '../programs/temporal-server.js';
import type { Feature } from './feature.js';
import { endLeftovers } from './leftovers.js';
import { awaitSession, openSession, poll, type Replica, type Session } from './temporal-session.js';

export interface RunMode {
  run(feature: Feature, until: AbortSignal): Promise<void>;
  /** Why this replica is not ready, if it is not. */
  problem(): Promise<string | undefined>;
}

type Election = Pick<LeaderElection, 'held' | 'run'>;

/** Checks the Temporal settings before work starts. `patient` waits for an outage to end. */
export async function prepareTemporalMode(
  replica: Replica,
  { patient = false } = {},
): Promise<RunMode> {
  const { options, log, metrics, clusterUid } = replica;
  const { address } = options.temporal;
  installRuntime(log, metrics);
  const open = patient ? awaitSession : openSession;
  if (address) return shared(replica, await open(replica, { ...options.temporal, address }));
  return embedded(replica, await prepareEmbedded(options.embedded, clusterUid, log));
}

/** Every replica works, since workflow ids are the lock. The lease only stops duplicate signals. */
function shared(replica: Replica, session: Session): RunMode {
  let polling = false;
  return {
    problem: async () => (polling ? unreachable(session) : 'The Temporal worker is starting'),
    async run(feature, until) {
      const scope = new Scope(until);
      const lead = (term: AbortSignal): Promise<void> => {
        takeLead(replica, feature, session, term);
        return aborted(term);
      };
      const onPolling = (): void => {
        polling = true;
        scope.add(electionOf(replica).run(lead, scope.signal));
      };
      scope.add(
        poll(replica, session, { activities: feature.activities, onPolling }, scope.signal),
      );
      await scope.ended();
    },
  };
}

/** No other replica can see a private Temporal's workflows, so it runs only under the lease. */
function embedded(replica: Replica, startServer: () => Promise<EmbeddedServer>): RunMode {
  const election = electionOf(replica);
  let state: 'standing by' | 'starting' | Session = 'standing by';

  async function serve(feature: Feature, server: TemporalServer, term: AbortSignal): Promise<void> {
    const scope = new Scope(term);
    const target = { address: server.address, namespace: 'default', tls: false };
    const session = await openSession(replica, target);
    const onPolling = (): void => {
      state = session;
      takeLead(replica, feature, session, scope.signal);
    };
    const work = { activities: feature.activities, mayAct: () => election.held, onPolling };
    scope.add(poll(replica, session, work, scope.signal));
    await Promise.race([scope.ended(), crashOf(server).finally(() => scope.abort())]);
  }

  return {
    async problem() {
      if (state === 'starting') return 'The embedded Temporal server is starting';
      return state === 'standing by' ? undefined : unreachable(state);
    },
    run: (feature, until) =>
      election.run(async (term) => {
        state = 'starting';
        const server = await startServer();
        try {
          if (!term.aborted) await serve(feature, server, AbortSignal.any([term, server.damaged]));
        } catch (error) {
          // A damaged database is set aside when its server stops, and the next term has a new one.
          if (!server.damaged.aborted) throw error;
        } finally {
          state = 'standing by';
          await server.stop();
        }
      }, until),
  };
}

function takeLead(replica: Replica, feature: Feature, session: Session, term: AbortSignal): void {
  feature.lead(session.client, term, session.searchAttributes);
  void endLeftovers(session.client, replica.typesOff, replica.log);
}

async function crashOf(server: TemporalServer): Promise<never> {
  const { code, signal } = await server.exited;
  const lastLine = server.logs().trim().split('\n').at(-1);
  const how = signal ? `was ended by ${signal}` : `exited with status ${code}: ${lastLine}`;
  throw new ProgramError(`The embedded Temporal server ${how}`);
}

async function unreachable({ client }: Session): Promise<string | undefined> {
  try {
    await pingTemporal(client, 2 * SECOND);
    return undefined;
  } catch (error) {
    return `Temporal does not answer: ${causeOf(error)}`;
  }
}

function electionOf({ options, kube, log, metrics, identity }: Replica): Election {
  const lease = { namespace: options.leaderElectionNamespace, name: options.leaderElectionId };
  const election: Election = options.leaderElection
    ? new LeaderElection(kube, { lease, identity, log, standby: options.leaderElectionStandby })
    : { held: true, run: (lead, until) => lead(until) };
  metrics.onScrape(() => metrics.leader.set(Number(election.held)));
  return election;
}
