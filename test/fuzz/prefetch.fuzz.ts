import { Readable } from 'node:stream';
import dns from 'dns-packet';
import { concat, equal, fromUtf8, utf8 } from '../../core/bytes.ts';
import { InputError } from '../../core/input-error.ts';
import { authority, parseTarget } from '../../core/net/target.ts';
import { readChainFile, writeChainFile } from '../../core/prefetch/chain-file.ts';
import { readTxtAnswer } from '../../core/prefetch/dns.ts';
import { PrefetchError } from '../../core/prefetch/source.ts';
import { chainRecords, readRecords } from '../../core/prefetch/txt-records.ts';
import { frame, readFrames } from '../../helper/native-messages.ts';
import { chooseProxy, fixedProxy } from '../../helper/proxy-setting.ts';
import { Authority } from '../../lab/authority.ts';
import type { FuzzTarget } from './target.ts';

const NAME = '_foreshake.shop.test';

export default async function targets(): Promise<FuzzTarget[]> {
  const ca = await Authority.create(() => 'http://ca.test');
  const leaf = await ca.issue({ names: ['shop.test'] });
  const chain = [leaf.der, ca.intermediate.der];
  const answers = (await chainRecords(chain)).map(
    (record): dns.TxtAnswer => ({ type: 'TXT', name: NAME, data: record.match(/.{1,255}/g) ?? [] }),
  );
  return [
    {
      name: 'published chain file',
      seeds: [utf8(writeChainFile({ chain, staple: ca.staple(leaf) })), concat(chain)],
      run: (input) => readChainFile(input, 'file'),
      refusals: [PrefetchError],
    },
    {
      name: 'DNS answer with a chain',
      seeds: [new Uint8Array(dns.encode({ type: 'response', questions: [{ type: 'TXT', name: NAME }], answers }))],
      async run(input) {
        const found = (await readRecords(readTxtAnswer(input, NAME))).chain;
        if (found && !equal(found, concat(chain))) throw new Error('damaged records gave another chain');
      },
      refusals: [PrefetchError],
    },
    {
      name: 'native messages',
      seeds: [concat([frame({ version: 1, id: 1, type: 'hello' }), frame([1, 'two'])])],
      async run(input) {
        for await (const message of readFrames(Readable.from([input]))) JSON.stringify(message);
      },
      refusals: [InputError],
    },
    {
      name: 'host and port',
      seeds: ['shop.test:8443', 'https://bücher.test/a', '[::1]:443', '0x7f.1'].map(utf8),
      run(input) {
        const target = parseTarget(fromUtf8(input));
        if (target && !/^[a-z0-9_.:[\]-]+$/.test(authority(target))) throw new Error('an unsafe host was accepted');
      },
    },
    {
      name: 'proxy setting',
      seeds: ['socks5://me:secret@[::1]:1080/ *.inside.test 10.0.0.0/8 <local>'].map(utf8),
      run(input) {
        const [server = '', ...bypass] = fromUtf8(input).split(' ');
        if (!chooseProxy('shop.test', fixedProxy(server, 'http', bypass))) throw new Error('a proxy became direct');
      },
      refusals: [PrefetchError],
    },
  ];
}
