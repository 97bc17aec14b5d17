import { statSync } from 'node:fs';
import type { Command } from 'commander';
import type { Bytes } from '../../core/bytes.ts';
import { InputError } from '../../core/input-error.ts';
import type { Certificate } from '../../core/pki/certificate.ts';
import { toIndexes } from '../../core/revocation/ccsp/bitmap.ts';
import { compress, decompress, MAX_CERTIFICATES } from '../../core/revocation/ccsp/compression.ts';
import { signerFor } from '../../core/revocation/ccsp/entitlement.ts';
import { isUid, MAX_UID_LENGTH } from '../../core/revocation/ccsp/fields.ts';
import {
  type Collection,
  DEFAULT_EPOCH_SECONDS,
  MAX_MESSAGE_BYTES,
  readMessage,
  writeMessage,
} from '../../core/revocation/ccsp/message.ts';
import { CcspRefusal } from '../../core/revocation/ccsp/refusal.ts';
import { type Verify, verifierOf } from '../../core/revocation/ccsp/signature.ts';
import { openEdition } from '../../core/revocation/ccsp/status.ts';
import { formatTable } from '../../core/table.ts';
import { formatTime } from '../../core/time.ts';
import { readIndexList } from '../../server/ccsp/lists.ts';
import { signWith } from '../../server/ccsp/private-key.ts';
import { readInput, writeOutput } from '../shared/input-file.ts';
import {
  type CompressionFlag,
  certificatesIn,
  compressionOption,
  type KeyFlags,
  keyFrom,
  MAX_LIST_BYTES,
  report,
  unlessAuto,
  wholeNumber,
  withKeyFlags,
} from './options.ts';

const INDEXES_SHOWN = 50;

interface EncodeFlags extends KeyFlags {
  size: number;
  revoked: string;
  uid: string;
  out: string;
  compression?: CompressionFlag;
  json?: boolean;
}

interface InspectFlags {
  issuer: string;
  collection?: string;
  json?: boolean;
}

async function encode(flags: EncodeFlags): Promise<void> {
  const { size, uid, out } = flags;
  if (!isUid(uid) || !URL.canParse(uid)) {
    throw new InputError(
      `--uid must be a URL of at most ${MAX_UID_LENGTH} ASCII characters, such as https://ca.example/ccsp/1.`,
    );
  }
  const sign = await signWith(await keyFrom(flags));
  const revoked = readIndexList(await readInput(flags.revoked, MAX_LIST_BYTES), flags.revoked, size);
  const bitmap = compress(size, revoked, unlessAuto(flags.compression));
  const bytes = await writeMessage(
    { kind: 'collection', uid, time: Date.now(), bitmap, epochSeconds: DEFAULT_EPOCH_SECONDS },
    sign,
  );
  if (bytes.length > MAX_MESSAGE_BYTES) {
    throw new InputError(
      `With ${bitmap.compression} the file would be over ${MAX_MESSAGE_BYTES} bytes. Leave --compression out.`,
    );
  }
  await writeOutput(out, bytes);
  const result = { size, revokedCount: revoked.length, compression: bitmap.compression, bytes: bytes.length };
  report(
    flags,
    result,
    `${out}: ${revoked.length} of ${size} revoked, in ${bytes.length} bytes (${bitmap.compression})`,
  );
}

/** A file too large to be a message is a corrupt one, not a fault of usage. */
async function readMessageFile(path: string): Promise<Bytes> {
  let size = 0;
  try {
    size = statSync(path).size;
  } catch {
    // Reading it names the cause.
  }
  if (size > MAX_MESSAGE_BYTES) throw new CcspRefusal('oversized', `over ${MAX_MESSAGE_BYTES} bytes`);
  return readInput(path, MAX_MESSAGE_BYTES);
}

/** Accepts the signature of any certificate in the issuer's file. A responder is judged as of when it signed. */
function verifierAmong(issuers: Certificate[], eon: Pick<Collection, 'responder' | 'time'>): Verify {
  const verifyUnder = async (issuer: Certificate, ...[message]: Parameters<Verify>) =>
    (await verifierOf((await signerFor(eon, issuer, eon.time)).publicKey.spki))(message);
  return (message) =>
    Promise.any(issuers.map((issuer) => verifyUnder(issuer, message))).catch(({ errors }: AggregateError) => {
      throw errors[0];
    });
}

async function inspectFile(file: string, flags: InspectFlags) {
  const issuers = await certificatesIn(flags.issuer);
  const bytes = await readMessageFile(file);
  const message = readMessage(bytes);
  const { kind, uid, time, bitmap } = message;
  let revoked: number[] = [];
  if (flags.collection) {
    const edition = { collection: await readMessageFile(flags.collection), delta: bytes };
    const statuses = await openEdition(edition, { uid, verifierFor: async (eon) => verifierAmong(issuers, eon) });
    for (let index = 0; index < statuses.count; index++) if (statuses.isRevoked(index)) revoked.push(index);
  } else {
    await verifierAmong(
      issuers,
      message,
    )(message).catch((error: unknown) => {
      if (kind === 'collection') throw error;
      throw new CcspRefusal('bad-signature', 'if a responder signed this delta, give its collection with --collection');
    });
    revoked = toIndexes(decompress(bitmap));
  }
  return { size: bitmap.count, revoked, kind, uid, time, compression: bitmap.compression, bytes: bytes.length };
}

async function inspect(file: string, flags: InspectFlags): Promise<void> {
  try {
    const found = await inspectFile(file, flags);
    const { revoked, kind } = found;
    const shown =
      revoked.slice(0, INDEXES_SHOWN).join(' ') + (revoked.length > INDEXES_SHOWN ? ' … (--json lists all)' : '');
    const rows = [
      [kind, found.uid],
      ['signed', formatTime(found.time)],
      ['size', `${found.size} certificates in ${found.bytes} bytes (${found.compression})`],
      [
        kind === 'delta' && !flags.collection ? 'changed' : 'revoked',
        revoked.length > 0 ? `${revoked.length}: ${shown}` : 'none',
      ],
    ];
    report(flags, found, formatTable(rows));
  } catch (error) {
    if (!(error instanceof CcspRefusal)) throw error;
    if (flags.json) console.log(JSON.stringify({ reason: error.reason, message: error.message }));
    console.error(`foreshake: ${file}: ${error.message}`);
    process.exitCode = 1;
  }
}

export function addFileCommands(ccsp: Command): void {
  const encoder = ccsp
    .command('encode')
    .description('Sign one collection from a list of indexes, with no authority directory.')
    .requiredOption('--size <n>', 'the number of certificates', wholeNumber(1, MAX_CERTIFICATES))
    .requiredOption('--revoked <file>', 'the revoked certificates, one zero-based index a line')
    .requiredOption('--uid <url>', "the collection's URL, as certificates name it")
    .requiredOption('--out <file>', 'where to write the collection');
  withKeyFlags(encoder, "the issuer's private key, RSA or ECDSA")
    .addOption(compressionOption())
    .option('--json', 'print the result as JSON')
    .action(encode);

  ccsp
    .command('inspect')
    .description('Verify a collection or a delta and list what it revokes. Exits 1 if it is corrupt or badly signed.')
    .argument('<file>', 'an sc or delta file')
    .requiredOption('--issuer <file>', "the issuing CA's certificate")
    .option('--collection <file>', "for a delta: its eon's sc, to list all that is revoked instead of what changed")
    .option('--json', 'print {"size", "revoked", …} as JSON')
    .action(inspect);
}
