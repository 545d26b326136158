import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from '@playwright/test';
import { accessLog } from './support/access-log.ts';
import { harText, sessionEntries } from './support/har.ts';

test('the README’s examples run, in order, on files of the kinds that they name', () => {
  const scripts = { test: `node ${resolve('tests/callers/ky.js')}` };
  const files = {
    'session.har': harText(sessionEntries(100)),
    'access.log': accessLog(),
    'package.json': JSON.stringify({ scripts }),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(test.info().outputPath(name), text);
  const [, tasks] = readFileSync('README.md', 'utf8').split(/^## /m);
  const examples = [...tasks.matchAll(/```sh\n(.*?)```/gs)].map(([, example]) => example);
  expect(examples).toHaveLength(9);
  const env = { ...process.env, PATH: `${resolve('dist')}:${process.env.PATH}` };
  const options = { cwd: test.info().outputPath(), env, encoding: 'utf8', stdio: 'pipe' } as const;
  for (const example of examples) {
    const output = execFileSync('bash', ['-eo', 'pipefail', '-c', example], options);
    const saved = /> (\S+)$/m.exec(example)?.[1];
    expect(saved ? readFileSync(test.info().outputPath(saved), 'utf8') : output, example).toMatch(/\w/);
  }
});

test('every link in the manual leads to a file and a heading that exist', () => {
  const anchorsOf = (path: string) =>
    [...readFileSync(path, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const pages = [
    'README.md',
    ...readdirSync('docs')
      .filter((name) => name.endsWith('.md'))
      .map((name) => `docs/${name}`),
  ];
  const broken = pages.flatMap((page) =>
    [
      ...readFileSync(page, 'utf8')
        .replace(/```.*?```/gs, '')
        .matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g),
    ]
      .filter(([, file, anchor]) => {
        const path = file ? join(dirname(page), file) : page;
        return !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});
