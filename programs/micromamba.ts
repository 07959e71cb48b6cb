import { createHash, randomUUID } from 'node:crypto';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { ProgramError } from './errors.js';

export const MICROMAMBA_RELEASE =
  'https://github.com/mamba-org/micromamba-releases/releases/download/2.3.2-0';

const DOWNLOAD_TIMEOUT_MS = 300_000;
const PLATFORMS: Record<string, string> = {
  'linux-x64': 'linux-64',
  'linux-arm64': 'linux-aarch64',
  'darwin-x64': 'osx-64',
  'darwin-arm64': 'osx-arm64',
};

/** Nothing is written unless it matches the checksum that is published beside it. */
export async function downloadMicromamba(release: string, destination: string): Promise<void> {
  const machine = `${process.platform}-${process.arch}`;
  const platform = PLATFORMS[machine];
  if (!platform) throw new ProgramError(`there are no builds for ${machine}; on Windows, use WSL`);

  const url = `${release}/micromamba-${platform}`;
  const [published] = (await download(`${url}.sha256`)).toString().trim().split(/\s/);
  const program = await download(url);
  if (createHash('sha256').update(program).digest('hex') !== published?.toLowerCase()) {
    throw new ProgramError(`${url} does not match its published checksum`);
  }

  const draft = `${destination}.${randomUUID()}`;
  await mkdir(dirname(destination), { recursive: true });
  await writeFile(draft, program, { mode: 0o755 });
  await rename(draft, destination);
}

async function download(url: string): Promise<Buffer> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    const { cause, message } = error as Error & { cause?: Error };
    throw new ProgramError(`could not download ${url}: ${cause?.message ?? message}`);
  }
}
