// What the rest of the autoscaler knows of a provider.
import type { KubeClient } from '../adapters/kubernetes/client.js';
import type { ClusterCache } from '../adapters/kubernetes/cluster-cache.js';
import type { Resource } from '../adapters/kubernetes/paths.js';
import type { Logger } from '../adapters/telemetry/logger.js';
import type { Metrics } from '../adapters/telemetry/metrics.js';
import type { GroupDefaults } from '../core/api/autoscaler-config.js';
import type { GkeNodePool } from '../core/api/gke-node-pool.js';
import type { NodeGroupSpec } from '../core/api/node-group.js';
import type { Doubt, MachineRequest, VpsieNode, VpsieNodeSpec } from '../core/api/vpsie-node.js';
import type { Check } from '../core/checks.js';
import type { BuyingGroup, Group, SizeChoice } from '../core/fleet/group.js';
import type { Offering } from '../core/fleet/offering.js';
import type { Catalogue, ListedMachine, ProviderLocation } from '../core/fleet/provider.js';
import type { PoolProgress, PoolState } from '../core/fleet/pool-progress.js';
import type { AuditResult } from '../core/inventory/audit-result.js';
import type { Timings } from '../core/lifecycle/timings.js';
import type { Cluster, Node } from '../core/scheduling/cluster.js';
import type { RawPodSpec, RuntimeClass } from '../core/scheduling/objects.js';
import type { ExistingPools } from './existing-pools.js';

/** What its clusters do to new pods, which `plan` must do to the pods in files. */
export interface ProviderAdmission {
  /** Only its Nodes have this label. */
  nodeLabel: string;
  /** It installs these itself, so manifests use them without defining them. */
  runtimeClasses: RuntimeClass[];
  admit(spec: RawPodSpec): RawPodSpec;
}

/** What a provider knows of sizes and prices with no credentials. These functions are pure. */
export interface OfflinePrices {
  /**
   * What the Node is and costs, by its own labels. Undefined if that is unknown, or the Node is
   * another provider's. A group's spec, if given, supplies the user's own prices and discounts.
   */
  offeringOfNode(node: Node, spec?: LocationSpec): Offering | undefined;
  /** What the group could buy, as far as its spec and the scene tell. */
  catalogue(group: BuyingGroup, scene: OfflineScene): Catalogue;
}

/** What is known of a cluster without asking its provider. */
export interface OfflineScene {
  cluster: Pick<Cluster, 'nodes' | 'daemonSets'>;
  nodePools?: GkeNodePool[];
  /** What had to be assumed goes here. */
  notes: Set<string>;
}

/** How to write a first NodeGroup for Nodes of a provider that has pools. */
export interface Starter {
  /** Matches the keys of the labels that the provider puts on nodes itself. */
  systemLabels: RegExp;
  /** The key of the label that names a node's GPU model. */
  gpuLabel: string;
  /** The fields of a spec that say where these Nodes are. What they do not tell is a placeholder. */
  locationOf(nodes: Node[]): Partial<NodeGroupSpec>;
  /** Narrows its catalogue to the machines that these Nodes' pods can be expected to run on. */
  requirementsFor(nodes: Node[]): NonNullable<NodeGroupSpec['requirements']>;
}

/** Describes one provider. Only `open` and `diagnose` do I/O, and they import their code lazily. */
export interface ProviderModule<Settings = unknown> {
  name: string;
  /** The field of a spec that selects this provider. Only the default provider has none. */
  specField?: keyof ProviderLocation;
  /** workflows/index.ts exports the inventory workflow under this name. */
  inventoryWorkflowType: string;
  words: ProviderWords;
  /** We name each machine, so a later Node of the same name is still ours. */
  choosesMachineNames: boolean;
  /** What the `spec.providerID` of its Nodes begins with, if that is known. */
  providerIdPrefix?: string;
  /** Its Nodes are usable only once they have this annotation. */
  readyAnnotation?: string;
  /** Every one of its Nodes can attach any volume of this CSI driver. */
  clusterWideDriver?: string;

  /** The fields of a VPSieNode's spec that say where its machine is. */
  locationOf(spec: ProviderLocation): ProviderLocation;
  /** Unique among all providers' clusters. Undefined if the location names no cluster. */
  locationKey(location: ProviderLocation): string | undefined;
  /** What a confirmed grant fixes of the location. Stored records hash this list, so it must not change. */
  confirmedLocation(location: ProviderLocation): unknown[];
  /** An offering's id means the same thing to all groups with the same scope. */
  offeringScope(spec: NodeGroupSpec): string;
  /** The AutoscalerConfig's defaults that apply to this provider's groups alone. */
  groupDefaults?(spec: NodeGroupSpec, defaults: GroupDefaults): Partial<NodeGroupSpec>;
  /** The sizes that its flags name, for groups that name none. */
  defaultSizes?(flags: object): SizeChoice;
  /** What to set on a spec so that it names its sizes as planning expects. */
  sizesOf(spec: NodeGroupSpec, fromFlags: SizeChoice): SizeChoice;
  /** The pools that a spec relies on by name, which are therefore never deleted. */
  poolsNamedBy?(spec: NodeGroupSpec): string[];
  /** Adds to offerings from a file what the live ones would say. Its guesses go in `notes`. */
  completeOfferings?(group: Group, cluster: Cluster, notes: Set<string>): Group;
  /** Given the cluster's nodes, tells whether a new node would join a pool that is being drained. */
  inDrainedPool?(nodes: Node[]): (node: Node) => boolean;
  /** Its own labels for the Node of a machine, from the group's spec and the record's. */
  nodeLabels?(group: LocationSpec, record: ProviderLocation): Record<string, string>;
  admission?: ProviderAdmission;
  starter?: Starter;
  /** Loads its built-in prices, which are too large for every process to hold. */
  offlinePrices?(): Promise<OfflinePrices>;

  flags: { heading: string; shared: ProviderFlag[]; doctor?: ProviderFlag[] };
  /** Reads the flags' values. Undefined if they turn the provider off. Settings hold no secret. */
  settings(flags: object): Settings | undefined;
  /** The rights that `open` needs in the Kubernetes cluster. */
  access(settings: Settings): ProviderAccess[];
  /** Missing or wrong credentials fail each later call, and not this one. */
  open(settings: Settings, context: CloudContext): Promise<Cloud>;
  /** The checks of `doctor` that are made even when node scaling is off. */
  diagnose?(settings: Settings, context: DoctorContext): Promise<Check[]>;
}

interface ProviderWords {
  title: string;
  /** What an offering's id names, such as a size or a pool. */
  offering: string;
  /** The reason of a condition when its API fails. */
  apiErrorReason: string;
  /** Says how to turn it on. */
  turnedOff: string;
  /** Fills the gap in "Is NAME ... that the autoscaler bought?". */
  boughtMachine: string;
  /** Explanations of a doubt that replace the general ones. */
  doubts: Partial<Record<Doubt['reason'], string>>;
}

export interface ProviderFlag {
  usage: string;
  help: string;
  /** It selects credentials that exist only in the worker's pod, so no command takes it over. */
  isPodIdentity?: boolean;
  /** workers/flag-values.ts has a reader for each. */
  type:
    | 'boolean'
    | 'text'
    | 'list'
    | 'integer'
    | 'positiveInteger'
    | 'name'
    | 'optionalName'
    | 'namespace'
    | 'prices'
    | 'apiUrl';
  /** As a user would write it. */
  default?: string;
}

interface ProviderAccess {
  verbs: string[];
  resource: keyof typeof Resource;
  namespace?: string;
  name?: string;
}

export interface CloudContext {
  kube: KubeClient;
  /** It is filled while the provider opens. */
  cache: ClusterCache;
  log: Logger;
  metrics?: Metrics;
  /** Unset outside the worker. */
  sweepPeriod?: number;
  /** The specs of the NodeGroups that select this provider. */
  groupSpecs: () => NodeGroupSpec[];
  isOnlyProvider: boolean;
  /** To be called when the credentials change, or what is on sale. */
  onChange: () => void;
}

export interface DoctorContext {
  kube: KubeClient;
  features: { nodeScaling: boolean; gkeNodePools: boolean };
}

/** An open connection to a provider. */
export interface Cloud {
  provider: Provider;
  /** False for a provider that is on by default and that nothing uses. It is then never checked. */
  isInUse(): boolean;
  /** Throws if the credentials are missing or malformed. It makes no call. */
  checkCredentials?(): void;
  /** Rejects, with the cause, when the cloud does not answer to our credentials. */
  ping(): Promise<void>;
  /** What a first group could buy, where that is known without one. */
  defaultCatalogue?(): Promise<Catalogue>;
  /** The checks of `doctor` that need this connection. */
  diagnose?(): Promise<Check[]>;
  stop(): void;
}

/** What a provider needs on record to find the machine later, whatever becomes of the call. */
export type Evidence = Omit<MachineRequest, 'sentAt' | 'outcome'>;

/** The part of a NodeGroup's spec that says where it buys. */
export type LocationSpec = Pick<NodeGroupSpec, keyof ProviderLocation>;

export interface Preparation {
  /** Its machine could be taken for one of another size, so requests go one size at a time. */
  needsTurn: boolean;
  /** The name of a group that had to be made at the provider. */
  createdGroup?: string;
}

/** Our side of an audit, for one location. */
export interface AuditInput {
  records(): VpsieNode[];
  nodes(): Node[];
  /** The ids of the offerings that the location's groups may buy. */
  offerings(): Promise<string[]>;
  /** Brings `records` up to date. With records older than the listing, a machine of ours would seem unmanaged. */
  catchUp(): Promise<void>;
  timings: Timings;
}

/** The pools that groups create. Every call is safe to repeat, and takes one step at most. */
export interface OwnPools {
  /** Whether the record's pool is its group's own, and takes machines in the record's zone. */
  isReady(record: VpsieNode): Promise<boolean>;
  /** Awaits `commit` just before a request goes out, and sends nothing if that throws. */
  create(record: VpsieNode, group: BuyingGroup, commit: () => Promise<void>): Promise<PoolProgress>;
  /** By a reading that begins after this call. */
  stateOf(group: BuyingGroup, pool: string): Promise<PoolState>;
  /** Asks for a deletion only if `stateOf` says Empty, and returns that state. It awaits `commit`. */
  delete(group: BuyingGroup, pool: string, commit: () => Promise<void>): Promise<PoolState>;
}

/** A cloud that sells machines. Every failure is a ProviderError. */
export interface Provider {
  /**
   * Deleting a machine does not free its volumes there, so a machine must stay, even a dead one,
   * until its Node has no VolumeAttachment.
   */
  readonly needsVolumesDetached?: boolean;
  /** Set where machines are in pools that the provider's own autoscaler can manage. */
  readonly existingPools?: ExistingPools;
  /** Set where a group can create its own pools. */
  readonly ownPools?: OwnPools;
  /**
   * What a group can buy, and where. Answers from a cache when it can.
   *
   * @param group Without it, pools that the group could create are left out.
   */
  catalogue(spec: LocationSpec, group?: BuyingGroup): Promise<Catalogue>;
  /** Whatever must exist before `launch`. Safe to repeat. */
  prepare(record: VpsieNode): Promise<Preparation>;
  /**
   * Buys one machine, and returns what the record should remember. Awaits `commit` just before
   * the request goes out, and sends nothing if that throws.
   */
  launch(
    record: VpsieNode,
    commit: (evidence: Evidence) => Promise<void>,
  ): Promise<Partial<VpsieNodeSpec>>;
  /** Sends the request that the records share once more. Only where that cannot buy twice. */
  repeat?(records: VpsieNode[]): Promise<void>;
  /** Lists the location's machines, and compares them with our records. It writes nothing. */
  audit(location: ProviderLocation, input: AuditInput): Promise<AuditResult>;
  /** How many milliseconds may pass between audits, with the records and Nodes as they are now. */
  auditPeriod(input: AuditInput): number;
  /** The machines being billed where the record's is, by a listing that begins after this call. */
  listMachines(record: VpsieNode): Promise<ListedMachine[]>;
  /** A key that is the same for all records whose machines one listing shows. */
  listingOf(record: VpsieNode): string | undefined;
  /** The key to delete the record's machine by, if the record has it. */
  machineId(record: VpsieNode): string | undefined;
  /**
   * Set where the provider may replace a machine of ours by one of another name. Says whether one
   * of the listed hostnames, which no record holds, may be the replacement of this record's.
   */
  mayHaveSuccessor?(record: VpsieNode, listed: string[], records: VpsieNode[]): boolean;
  /** Asks for a deletion, awaiting `commit` as `launch` does. Safe to repeat. */
  delete(record: VpsieNode, machineId: string, commit: () => Promise<void>): Promise<void>;
}

/** The provider of a NodeGroup's spec, of a VPSieNode's, or of a location. */
export type ProviderFor = (spec: object) => Provider;
