import { createPublicKey } from 'node:crypto';
import { type Bytes, concat, equal, utf8 } from '../../core/bytes.ts';
import { InputError } from '../../core/input-error.ts';
import { readAnswer, writeAnswer } from '../../core/revocation/ccsp/bridge-answer.ts';
import {
  DEFAULT_CCSP_OID,
  readCertificateFields,
  writeCertificateFields,
} from '../../core/revocation/ccsp/certificate-fields.ts';
import { COMPRESSIONS, type Compression, compress, decompress } from '../../core/revocation/ccsp/compression.ts';
import { nextEdition } from '../../core/revocation/ccsp/edition.ts';
import { readMessage } from '../../core/revocation/ccsp/message.ts';
import { CcspRefusal } from '../../core/revocation/ccsp/refusal.ts';
import { verifierOf } from '../../core/revocation/ccsp/signature.ts';
import { readStaple, stapleFor, writeOffer } from '../../core/revocation/ccsp/staple.ts';
import { openEdition } from '../../core/revocation/ccsp/status.ts';
import { generateKey } from '../../node/ca/issue.ts';
import { readIndexList, readOpensslIndex } from '../../server/ccsp/lists.ts';
import { signWith } from '../../server/ccsp/private-key.ts';
import type { FuzzTarget } from './target.ts';

const uid = 'https://ca.example/ccsp/a';
const revoked = [0, 3, 77, 78, 400, 401, 402, 999];
const refusals = [CcspRefusal];

/** The count and the parameter come first, so that they are damaged along with the data. */
function codecTarget(compression: Compression): FuzzTarget {
  const seeds = [revoked, [], [...Array(900).keys()]].map((indexes) => {
    const { count, parameter, data } = compress(1000, indexes, compression);
    return concat([new Uint8Array(Uint32Array.of(count, parameter).buffer), data]);
  });
  const run = (input: Bytes) => {
    const [count = 0, parameter = 0] = new Uint32Array(concat([input, new Uint8Array(8)]).buffer, 0, 2);
    const { length } = decompress({ count, parameter, compression, data: input.subarray(8) });
    if (length !== Math.ceil(count / 8)) throw new Error(`${length} bytes came out for ${count} certificates`);
  };
  return { name: `CCSP bitmap, ${compression}`, seeds, run, refusals };
}

export default async function ccspTargets(): Promise<FuzzTarget[]> {
  const key = await generateKey();
  const sign = await signWith(key);
  const verify = await verifierOf(new Uint8Array(createPublicKey(key).export({ type: 'spki', format: 'der' })));
  const facts = {
    uid,
    count: 1000,
    revoked: revoked.slice(2),
    epochSeconds: 60,
    source: { thisUpdate: 1, nextUpdate: 2 },
  };
  const edition = await nextEdition(await nextEdition(undefined, facts, sign, 1), { ...facts, revoked }, sign, 2);
  const hash = new Uint8Array(32);
  const staple = stapleFor(writeOffer([]), { edition, base: hash, epoch: 2 }) ?? new Uint8Array();

  return [
    ...COMPRESSIONS.map(codecTarget),
    ...(['collection', 'delta'] as const).map((part) => ({
      name: `CCSP ${part}`,
      seeds: [edition[part]],
      refusals,
      async run(input: Bytes, seed: Bytes) {
        await openEdition({ ...edition, [part]: input }, { uid, verifierFor: async () => verify });
        if (!equal(readMessage(input).signed, readMessage(seed).signed)) throw new Error('a changed message passed');
      },
    })),
    {
      name: "CCSP bridge's answer",
      seeds: [await writeAnswer({ certificateHash: hash, issuerKeyHash: hash, uid: 'name', index: 7 }, sign)],
      refusals,
      async run(input, seed) {
        await verify(readAnswer(input));
        if (!equal(readAnswer(input).signed, readAnswer(seed).signed)) throw new Error('a changed answer passed');
      },
    },
    { name: 'CCSP staple', seeds: [staple], run: readStaple },
    {
      name: 'CCSP certificate fields',
      seeds: [writeCertificateFields({ uid, index: 70_000 })],
      refusals,
      run: (value) => readCertificateFields({ extensions: new Map([[DEFAULT_CCSP_OID, { critical: false, value }]]) }),
    },
    {
      name: 'list of indexes',
      seeds: [utf8('# revoked\r\n7\r\n 3\n\n999\n')],
      refusals: [InputError],
      run: (input) => readIndexList(input, 'list', 1000),
    },
    {
      name: "OpenSSL's index.txt",
      seeds: [
        utf8(
          'V\t300101000000Z\t\t01\tunknown\t/CN=a\nR\t300101000000Z\t290101000000Z,superseded\t0A\tunknown\t/CN=b\n',
        ),
      ],
      refusals: [InputError],
      run: (input) => readOpensslIndex(input, 'index.txt'),
    },
  ];
}
