interface Program {
  /** The conda-forge package that holds the program, and the version that we install. */
  conda: { name: string; version: string };
  /** Where to get it by hand. */
  homepage: string;
  versionArgs: string[];
  /** Captures the major and minor version from what `versionArgs` prints. */
  versionPattern: RegExp;
  /** The oldest and the newest minor version that suit, when it is on PATH already. */
  suits: { major: number; from: number; to?: number };
  /** What the version is of, where that is not the program itself. */
  versionOf?: string;
  /** The sandbox runs without it, so only `npm test` installs it. */
  onlyForTests?: boolean;
}

const kubernetesServer: Program = {
  conda: { name: 'kubernetes-server', version: '1.34.3' },
  homepage: 'https://kubernetes.io/releases/download/',
  versionArgs: ['--version'],
  versionPattern: /Kubernetes v(\d+)\.(\d+)/,
  suits: { major: 1, from: 34, to: 34 },
};

export const PROGRAMS = {
  etcd: {
    conda: { name: 'etcd', version: '3.4.16' },
    homepage: 'https://etcd.io/docs/latest/install/',
    versionArgs: ['--version'],
    versionPattern: /etcd Version: (\d+)\.(\d+)/,
    suits: { major: 3, from: 4, to: 6 },
  },
  'kube-apiserver': kubernetesServer,
  'kube-scheduler': kubernetesServer,
  'kube-controller-manager': kubernetesServer,
  kubectl: {
    conda: { name: 'kubernetes-client', version: '1.34.3' },
    homepage: 'https://kubernetes.io/docs/tasks/tools/',
    versionArgs: ['version', '--client'],
    versionPattern: /Client Version: v(\d+)\.(\d+)/,
    suits: { major: 1, from: 33, to: 35 },
  },
  temporal: {
    conda: { name: 'temporalio-cli', version: '1.7.0' },
    homepage: 'https://docs.temporal.io/cli',
    versionArgs: ['--version'],
    // Some builds call themselves 0.0.0-DEV, but all name the server inside them.
    versionPattern: /Server (\d+)\.(\d+)/,
    suits: { major: 1, from: 29 },
    versionOf: 'server',
  },
  prometheus: {
    conda: { name: 'prometheus', version: '2.34.0' },
    homepage: 'https://prometheus.io/download/',
    versionArgs: ['--version'],
    versionPattern: /prometheus, version (\d+)\.(\d+)/,
    suits: { major: 2, from: 34 },
    onlyForTests: true,
  },
  helm: {
    conda: { name: 'kubernetes-helm', version: '4.2.0' },
    homepage: 'https://helm.sh/docs/intro/install/',
    versionArgs: ['version', '--short'],
    versionPattern: /^v(\d+)\.(\d+)/,
    suits: { major: 4, from: 2 },
    onlyForTests: true,
  },
  actionlint: {
    conda: { name: 'actionlint', version: '1.7.12' },
    homepage: 'https://github.com/rhysd/actionlint',
    versionArgs: ['--version'],
    versionPattern: /^v?(\d+)\.(\d+)/,
    suits: { major: 1, from: 7 },
    onlyForTests: true,
  },
} satisfies Record<string, Program>;

export type ProgramName = keyof typeof PROGRAMS;

export const PROGRAM_NAMES = Object.keys(PROGRAMS) as ProgramName[];

export const SANDBOX_PROGRAM_NAMES = PROGRAM_NAMES.filter((name) => {
  const program: Program = PROGRAMS[name];
  return !program.onlyForTests;
});

export function versionSuits({ versionPattern, suits }: Program, printed: string): boolean {
  const [, major, minor] = versionPattern.exec(printed) ?? [];
  const inRange = Number(minor) >= suits.from && Number(minor) <= (suits.to ?? Infinity);
  return Number(major) === suits.major && inRange;
}

/** One line that tells a person what to install. */
export function describeNeed(name: ProgramName): string {
  const { suits, versionOf, homepage }: Program = PROGRAMS[name];
  const oldest = `${suits.major}.${suits.from}`;
  const upTo = suits.to === suits.from ? '' : ` to ${suits.major}.${suits.to}`;
  const range = suits.to === undefined ? `${oldest} or later` : `${oldest}${upTo}`;
  return `${name} ${versionOf ? `with ${versionOf} ` : ''}${range} (${homepage})`;
}
