import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { repositoryPath } from '../support/programs.ts';

const manual = readdirSync(repositoryPath('docs'), { recursive: true }).filter((name) =>
  name.endsWith('.md'),
);
const pages = ['README.md', 'CONTRIBUTING.md', ...manual.map((name) => join('docs', name))];

const textOf = (path) => readFileSync(path, 'utf8').replaceAll(/^```.*?^```/gms, '');
const anchorsOf = (path) =>
  [...textOf(path).matchAll(/^#+ (.+)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replaceAll(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

function brokenLinksOf(page) {
  const links = [...textOf(repositoryPath(page)).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(
    ([, link]) => link,
  );
  return links.filter((link) => {
    const [file, anchor] = link.split('#');
    const path = file ? repositoryPath(dirname(page), file) : repositoryPath(page);
    return !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor));
  });
}

describe('the manual', () => {
  it('has no broken link', () => {
    assert.deepEqual(
      pages.flatMap((page) => brokenLinksOf(page).map((link) => `${page}: ${link}`)),
      [],
    );
  });

  it('has every page in the README', () => {
    const readme = textOf(repositoryPath('README.md'));
    assert.deepEqual(
      manual.filter((name) => !readme.includes(`(docs/${name})`)),
      [],
    );
  });
});
