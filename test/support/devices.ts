// Builders for the objects of dynamic resource allocation.
export const API = 'resource.k8s.io/v1';
export const DRIVER = 'gpu.example.com';

const cel = (expressions) => expressions.map((expression) => ({ cel: { expression } }));

/** Selects every device of the driver. */
export const deviceClass = (name = 'gpu', driver = DRIVER, spec = {}) => ({
  apiVersion: API,
  kind: 'DeviceClass',
  metadata: { name },
  spec: { selectors: cel([`device.driver == '${driver}'`]), ...spec },
});

/** So many devices of the class `gpu`, or `'All'`. */
export const want = (count: number | 'All' = 1, selector?: string, fields = {}) => ({
  deviceClassName: 'gpu',
  ...(count === 'All' ? { allocationMode: count } : { count }),
  ...(selector && { selectors: cel([selector]) }),
  ...fields,
});

/** The requests are named r0, r1, ... A list among them is a request with alternatives a0, a1, ... */
export const claimSpec = (wants, constraints = undefined) => ({
  devices: {
    requests: wants.map((one, at) => ({
      name: `r${at}`,
      ...(Array.isArray(one)
        ? { firstAvailable: one.map((each, place) => ({ name: `a${place}`, ...each })) }
        : { exactly: one }),
    })),
    constraints,
  },
});

export const template = (name, wants = [want()], constraints = undefined) => ({
  apiVersion: API,
  kind: 'ResourceClaimTemplate',
  metadata: { name, namespace: 'default' },
  spec: { spec: claimSpec(wants, constraints) },
});

export const claim = (name, wants = [want()], status = undefined) => ({
  apiVersion: API,
  kind: 'ResourceClaim',
  metadata: { name, namespace: 'default' },
  spec: claimSpec(wants),
  status,
});

/** The status of a claim that has these devices of the node, for these pods. */
export const allocated = (node, places: number[], pods: string[] = []) => ({
  allocation: {
    devices: {
      results: places.map((at) => ({
        request: 'r0',
        driver: DRIVER,
        pool: node,
        device: `d${at}`,
      })),
    },
    nodeSelector: {
      nodeSelectorTerms: [
        { matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] },
      ],
    },
  },
  reservedFor: pods.map((name) => ({ resource: 'pods', name, uid: `uid-default-${name}` })),
});

/** The devices are named d0, d1, ... A number is that many with no attributes. */
export const slice = (
  nodeName,
  devices: number | object[],
  { name = nodeName, pool = {}, ...spec } = {},
) => ({
  apiVersion: API,
  kind: 'ResourceSlice',
  metadata: { name },
  spec: {
    driver: DRIVER,
    nodeName,
    pool: { name: nodeName ?? name, generation: 1, resourceSliceCount: 1, ...pool },
    devices: (Array.isArray(devices) ? devices : Array(devices).fill({})).map((device, at) => ({
      name: `d${at}`,
      ...device,
    })),
    ...spec,
  },
});

/** For a pod's spec. */
export const fromTemplate = (...names) => ({
  resourceClaims: names.map((name) => ({ name, resourceClaimTemplateName: name })),
});
export const sharing = (...names) => ({
  resourceClaims: names.map((name) => ({ name, resourceClaimName: name })),
});

export const attribute = (name) => `device.attributes['${DRIVER}'].${name}`;
