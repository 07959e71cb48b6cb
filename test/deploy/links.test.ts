import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { projectPath } from '../../sandbox/manifests.js';

const pages = [
  ...readdirSync(projectPath()),
  ...readdirSync(projectPath('docs'), { recursive: true }).map((name) => `docs/${name}`),
].filter((name) => name.endsWith('.md'));

const proseOf = (page) => readFileSync(projectPath(page), 'utf8').replace(/^```.*?^```/gms, '');

/** As GitHub makes them from the headings. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

function isBroken(link, page) {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(page), path) : page;
  return !existsSync(projectPath(target)) || (anchor && !anchorsOf(target).includes(anchor));
}

test.each(pages)('every link in %s leads to a file and a heading that exist', (page) => {
  const links = [...proseOf(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link);
  expect(links.filter((link) => isBroken(link, page))).toEqual([]);
});

test('the README links to every page of the manual', () => {
  const manual = pages.filter((page) => dirname(page) === 'docs');
  const unlisted = manual.filter((page) => !proseOf('README.md').includes(`](${page}`));
  expect(unlisted).toEqual([]);
});
