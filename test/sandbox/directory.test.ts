import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { claimDirectory } from '../../sandbox/directory.js';
import { useFolder } from '../programs/support.js';

const at = useFolder();

test("removes an old sandbox.json, and none of the user's files", async () => {
  for (const file of ['sandbox.json', 'kubeconfig']) writeFileSync(at(file), 'old');
  await claimDirectory(at());
  expect(readdirSync(at())).toEqual(['kubeconfig', 'sandbox-state']);
});

test('refuses a folder for as long as another sandbox has it', async () => {
  const first = await claimDirectory(at());
  await first.publish({});
  await expect(claimDirectory(at())).rejects.toThrow(`Another sandbox (process ${process.pid})`);
  expect(existsSync(at('sandbox.json'))).toBe(true);

  await first.release();
  expect(existsSync(at('sandbox.json'))).toBe(false);
  await expect(claimDirectory(at())).resolves.toMatchObject({ path: at() });
});

test('refuses a file', async () => {
  writeFileSync(at('file'), '');
  await expect(claimDirectory(at('file'))).rejects.toThrow(/Cannot use .* another --dir/);
});

test('a temporary folder goes with its sandbox', async () => {
  const directory = await claimDirectory(undefined);
  await directory.release();
  expect(existsSync(directory.path)).toBe(false);
});
