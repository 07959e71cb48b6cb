import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { projectPath } from '../../sandbox/manifests.js';
import { anchorOf, PAGES } from '../support/manual.js';

const proseOf = (page) => readFileSync(projectPath(page), 'utf8').replace(/^```.*?^```/gms, '');

const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) => anchorOf(heading));

function isBroken(link, page) {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(page), path) : page;
  return !existsSync(projectPath(target)) || (anchor && !anchorsOf(target).includes(anchor));
}

test.each(PAGES)('every link in %s leads to a file and a heading that exist', (page) => {
  const links = [...proseOf(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link);
  expect(links.filter((link) => isBroken(link, page))).toEqual([]);
});

test('the README links to every page of the manual', () => {
  const manual = PAGES.filter((page) => dirname(page) === 'docs');
  const unlisted = manual.filter((page) => !proseOf('README.md').includes(`](${page}`));
  expect(unlisted).toEqual([]);
});
