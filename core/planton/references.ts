// A Planton field may hold its value, or point at a field of another manifest.
import { UserError } from '../errors.js';
import { isRecord } from '../manifests/document.js';
import { valueAt } from '../manifests/validate.js';
import { camelCase } from './spelling.js';

/** What a reference means where it leaves the kind or the path out. */
export interface Implied {
  kind: string;
  fieldPath: string;
}

export const PROJECT_OUTPUT: Implied = {
  kind: 'GcpProject',
  fieldPath: 'status.outputs.project_id',
};

/** Outputs exist only once Planton has deployed a manifest, but these follow from its spec. */
const EQUIVALENTS: Record<string, string[]> = {
  'GcpProject status.outputs.projectId': ['spec.projectId'],
  'GcpGkeCluster status.outputs.name': ['spec.clusterName', 'metadata.name'],
  'GcpGkeCluster status.outputs.location': ['spec.location', 'spec.clusterLocation'],
  'GcpGkeCluster status.outputs.projectId': ['spec.projectId', 'spec.clusterProjectId'],
  'GcpGkeCluster spec.projectId': ['spec.clusterProjectId'],
  'GcpGkeCluster spec.location': ['spec.clusterLocation'],
};
const DEEPEST = 10;

/** Its message follows the name of the field. */
export class Unresolved extends UserError {}

export function referenceIn(field: unknown): Record<string, unknown> | undefined {
  const reference = isRecord(field) ? (field.valueFrom ?? field.resource) : undefined;
  return isRecord(reference) ? reference : undefined;
}

export class References {
  /** @param manifests Every input, normalized. */
  constructor(private readonly manifests: unknown[]) {}

  /** Anything that is neither `{value}` nor a reference comes back as it is. */
  resolve(field: unknown, implied: Implied, depth = 0): unknown {
    const reference = referenceIn(field);
    if (!reference) {
      const isWrapped = isRecord(field) && Object.keys(field).every((key) => key === 'value');
      return isWrapped ? field.value : field;
    }
    if (valueAt(field, ['value']) !== undefined)
      throw new Unresolved('has both a value and a reference');
    const { kind = implied.kind, fieldPath = implied.fieldPath, name, env } = reference;
    if (typeof kind !== 'string' || typeof fieldPath !== 'string' || typeof name !== 'string') {
      throw new Unresolved('has a reference that lacks a name, or whose kind or path is not text');
    }
    const target = `${kind} ${name}${typeof env === 'string' ? ` in env ${env}` : ''}`;
    if (depth > DEEPEST) throw new Unresolved(`refers to ${target}, in a circle`);
    const [found, twin] = this.named(kind, name, env);
    if (!found)
      throw new Unresolved(`refers to ${target}, which is in none of the files; add it with -f`);
    if (twin) throw new Unresolved(`refers to ${target}, which is in the files more than once`);
    const value = this.read(found, camelCase(fieldPath), depth + 1);
    if (value !== undefined) return value;
    throw new Unresolved(`refers to ${fieldPath} of ${target}, which its manifest does not hold`);
  }

  private named(kind: string, name: string, env: unknown): unknown[] {
    const plain = (text: unknown): string => String(text).replace(/[-_]/g, '').toLowerCase();
    return this.manifests.filter((manifest) => {
      const meta = (key: string): unknown => valueAt(manifest, ['metadata', key]);
      const isInEnv = env === undefined || (meta('env') ?? env) === env;
      const isOfKind = plain(valueAt(manifest, ['kind'])) === plain(kind);
      return isOfKind && isInEnv && [meta('name'), meta('slug')].includes(name);
    });
  }

  private read(manifest: unknown, path: string, depth: number): unknown {
    const at = (dotted: string): unknown =>
      this.resolve(valueAt(manifest, dotted.split('.')), PROJECT_OUTPUT, depth);
    const stated = at(path);
    // Planton makes such a project's id up when it deploys it.
    if (stated !== undefined || at('spec.addSuffix') === true) return stated;
    const field = `${String(valueAt(manifest, ['kind']))} ${path}`;
    if (field !== 'GcpServiceAccount status.outputs.email') {
      return EQUIVALENTS[field]?.map(at).find((value) => value !== undefined);
    }
    const [account, project] = ['spec.serviceAccountId', 'spec.projectId'].map(at);
    const isKnown = typeof account === 'string' && typeof project === 'string';
    return isKnown ? `${account}@${project}.iam.gserviceaccount.com` : undefined;
  }
}
