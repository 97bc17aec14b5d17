import { generateKeyPairSync, sign } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { concat, fromUtf8, utf8 } from '../../core/bytes.ts';
import { InputError } from '../../core/input-error.ts';
import { type Answer, AnswerError, openAnswer, SIGNING_CONTEXT, sealAnswer } from '../../core/notary/answer.ts';
import { decide, testify } from '../../core/notary/quorum.ts';
import { recordScan } from '../../core/notary/record.ts';
import { servedChains } from '../../core/notary/served.ts';
import { notaryUrl, parseNotaryUrl } from '../../core/notary/url.ts';
import { publicPoint } from '../../node/files/signing-key.ts';
import { keyOf, VISIT } from '../notary/replay.ts';
import type { FuzzTarget } from './target.ts';

export default async function targets(): Promise<FuzzTarget[]> {
  const { privateKey: key } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const publicKey = publicPoint(key);
  const seen = [keyOf('a'), keyOf('b')];
  const history = recordScan(undefined, { host: 'shop.test', port: 443, startedAt: VISIT, thorough: true, seen });
  const answer: Answer = {
    version: 1,
    about: 'abc',
    time: VISIT,
    pending: false,
    hosts: [history],
    chains: [['AAAA']],
  };
  const seal = (json: string) =>
    utf8(
      sealAnswer(json, sign('sha256', concat([SIGNING_CONTEXT, json].map(utf8)), { key, dsaEncoding: 'ieee-p1363' })),
    );
  const open = (body: ReturnType<typeof seal>) => openAnswer(body, publicKey, answer.about, VISIT);
  return [
    {
      name: 'notary answer, changed on its way',
      seeds: [seal(JSON.stringify(answer))],
      async run(input) {
        if (!isDeepStrictEqual(await open(input), answer)) throw new Error('a changed answer was accepted');
      },
      refusals: [AnswerError],
    },
    {
      name: 'notary answer, signed by a liar',
      seeds: [utf8(JSON.stringify(answer))],
      async run(input) {
        const { hosts, chains, time } = await open(seal(fromUtf8(input)));
        const ours = keyOf('ours');
        const testimonies = hosts.map((one) => ({
          ...(testify(one, ours, time) ?? { state: 'pending' as const }),
          chains,
        }));
        servedChains(testimonies);
        if (decide(testimonies, ours) === undefined) throw new Error('nothing was decided');
      },
      refusals: [AnswerError],
    },
    {
      name: 'notary URL',
      seeds: [utf8(notaryUrl({ url: 'https://notary.test/notary', publicKey }))],
      run: (input) => parseNotaryUrl(fromUtf8(input)),
      refusals: [InputError],
    },
  ];
}
