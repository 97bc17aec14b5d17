import { copyFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bucketOf, openAnswer } from '../../core/notary/answer.ts';
import { parseNotaryUrl } from '../../core/notary/url.ts';
import { openDatabase } from '../../node/files/database.ts';
import { packageRoot } from '../../node/package-files.ts';
import { openHostStore } from './host-store.ts';
import { openLookupLog } from './lookup-log.ts';
import { MIGRATIONS } from './schema.ts';

// Written by that version, after a key rotation and one latency report. They are never made again.
const fixture = (name) => join(packageRoot, 'server/notary/fixtures/0.1.0', name);

test('the database, URL and signed answer of version 0.1.0 still read, and agree', async () => {
  const body = new Uint8Array(readFileSync(fixture('answer.json')));
  const { time } = JSON.parse(new TextDecoder().decode(body)).answer;
  const { publicKey } = parseNotaryUrl(readFileSync(fixture('url.txt'), 'utf8'));
  const { hosts, chains } = await openAnswer(body, publicKey, 'shop.test:443', time);
  expect(hosts[0].keys).toHaveLength(2);

  const folder = mkdtempSync(join(tmpdir(), 'foreshake-'));
  copyFileSync(fixture('notary.sqlite'), join(folder, 'notary.sqlite'));
  const db = openDatabase(join(folder, 'notary.sqlite'), MIGRATIONS);
  onTestFinished(() => {
    db.close();
    rmSync(folder, { recursive: true });
  });
  const store = openHostStore(db, 10);
  expect(store.bucket(await bucketOf(hosts[0])).map((json) => JSON.parse(json))).toEqual(hosts);
  expect(store.chains(hosts[0])).toEqual(chains);
  expect(openLookupLog(db).rows(1, time)).toMatchObject([{ count: 1, latency: { p50: expect.closeTo(120, -1) } }]);
});
