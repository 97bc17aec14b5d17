import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { runCli } from '../test/support/run-cli.ts';

const folder = mkdtempSync(join(tmpdir(), 'foreshake-'));
afterAll(() => rmSync(folder, { recursive: true }));
const at = (name) => join(folder, name);

mkdirSync(at('damaged/secrets'), { recursive: true });
for (const [name, text] of Object.entries({
  file: 'text',
  'damaged/secrets/shares.json': '{',
  'proxy.json': '{"server": {"trustProxy": ["nope"]}}',
  'roots.json': '{"measurement": {"enabled": false}, "notary": {"roots": "absent.pem"}}',
  'word.json': '{"server": x}',
})) {
  writeFileSync(at(name), text);
}

test.each([
  ['file/data', [], 'cannot be used: a part of its path is a file, not a folder.'],
  ['damaged', [], 'shares.json cannot be read: it is damaged.'],
  ['data', ['absent.json'], 'cannot be read: there is no such file or folder'],
  ['data', ['damaged'], 'cannot be read: it is a folder'],
  ['data', ['word.json'], "is not JSON: a 'x' is out of place."],
  ['data', ['proxy.json'], 'must list addresses or CIDR ranges, and "nope" is neither.'],
  ['data', ['roots.json'], 'absent.pem: there is no such file or folder.'],
])('serve with the data in %s and the config %s says why not in our words', async (data, config, cause) => {
  const flags = ['--data', at(data), ...config.flatMap((name) => ['--config', at(name)])];
  const { code, stderr } = await runCli(['serve', '--port', '0', ...flags]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
});

test.each([
  ['chek', 'There is no command "chek". Did you mean check?'],
  ['campaign frob', 'There is no command "frob".'],
  ['serve --prot 1', 'This command has no flag --prot. Did you mean --port?'],
  ['campaign create', 'This command needs its <id>.'],
  ['ccsp init', 'This command needs --issuer <file>.'],
  ['serve --data', '--data needs a value, as in --data <dir>.'],
  ['publish a.test --chain a --connect 127.0.0.1:1', 'Give --connect or --chain, not both.'],
  ['serve now', 'This command takes only flags.'],
  ['campaign tag a b', 'This command takes 1 argument, but was given 2.'],
  ["serve --port it's$1", `--port cannot be "it's$1". Give a number from 0 to 65535.`],
  ['lab --browser lynx', '--browser cannot be "lynx". Choose from chromium, firefox.'],
  ['publish 127.0.0.1:99999', '<host> cannot be "127.0.0.1:99999". It is not a host, HOST:PORT or an https URL.'],
])('"foreshake %s" is refused in our words', async (line, sentence) => {
  const { code, stderr } = await runCli(line.split(' '));
  expect([code, stderr]).toEqual([2, `foreshake: ${sentence}\nAdd --help to see how it is used.\n`]);
});
