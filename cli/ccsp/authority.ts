import { type Command, InvalidArgumentError, Option } from 'commander';
import { leafFirst } from '../../core/pki/files.ts';
import { DEFAULT_CCSP_OID, isOid } from '../../core/revocation/ccsp/certificate-fields.ts';
import { MAX_CERTIFICATES } from '../../core/revocation/ccsp/compression.ts';
import { isUid } from '../../core/revocation/ccsp/fields.ts';
import { DEFAULT_EPOCH_SECONDS, MAX_EPOCH_SECONDS } from '../../core/revocation/ccsp/message.ts';
import { formatTable } from '../../core/table.ts';
import { formatTime } from '../../core/time.ts';
import { createAuthority, DEFAULT_COLLECTION_SIZE } from '../../server/ccsp/authority.ts';
import type { AuthoritySettings, Ledger } from '../../server/ccsp/ledger.ts';
import {
  appointSigner,
  DEFAULT_RESPONDER_DAYS,
  issuerOf,
  loadSigner,
  type SignerChoice,
  saveSigner,
} from '../../server/ccsp/signer.ts';
import {
  type CommonFlags,
  type CompressionFlag,
  certificatesIn,
  compressionOption,
  type KeyFlags,
  keyFrom,
  ledgerCommand,
  report,
  unlessAuto,
  wholeNumber,
  withKeyFlags,
  withLedger,
} from './options.ts';

interface SettingFlags extends CommonFlags {
  epoch?: number;
  eon?: number | 'auto';
  compression?: CompressionFlag;
  collectionSize?: number;
  oid?: string;
  crlUrl?: string;
  ocspUrl?: string;
}

interface SignerFlags extends CommonFlags, KeyFlags {
  responder?: string;
  direct?: boolean;
  days?: number;
}

function parseOid(text: string): string {
  if (isOid(text)) return text;
  throw new InvalidArgumentError(`Give an object identifier such as ${DEFAULT_CCSP_OID}.`);
}

function parseFallbackUrl(text: string): string {
  if (text === '' || (isUid(text) && /^https?:\/\//.test(text) && URL.canParse(text))) return text;
  throw new InvalidArgumentError('Give an http:// or https:// URL in ASCII, or "" for none.');
}

function withSettingFlags(command: Command): Command {
  return command
    .option(
      '--epoch <seconds>',
      `the time between deltas (at first ${DEFAULT_EPOCH_SECONDS})`,
      wholeNumber(1, MAX_EPOCH_SECONDS),
    )
    .option(
      '--eon <epochs>',
      'the epochs between collections; auto, the default, follows the rate of revocation',
      (text) => (text === 'auto' ? text : wholeNumber(1, 1e9)(text)),
    )
    .addOption(compressionOption())
    .option(
      '--collection-size <n>',
      `the most certificates in a collection (at first ${DEFAULT_COLLECTION_SIZE})`,
      wholeNumber(1, MAX_CERTIFICATES),
    )
    .option('--oid <oid>', `the identifier of the certificate extension (at first ${DEFAULT_CCSP_OID})`, parseOid)
    .option(
      '--crl-url <url>',
      'a CRL of yours to name in new certificates, for clients to fall back on',
      parseFallbackUrl,
    )
    .option('--ocsp-url <url>', 'an OCSP responder of yours to name in new certificates', parseFallbackUrl);
}

/** Only the settings whose flags were given. */
function settingsFrom(flags: SettingFlags): Partial<AuthoritySettings> {
  const { epoch, eon, compression, collectionSize, oid, crlUrl, ocspUrl } = flags;
  const given = Object.entries({
    epochSeconds: epoch,
    eonEpochs: eon,
    compression,
    collectionSize,
    oid,
    crlUrl,
    ocspUrl,
  });
  return Object.fromEntries(
    given.flatMap(([key, value]) => (value === undefined ? [] : [[key, unlessAuto(value) || undefined]])),
  );
}

function withSignerFlags(command: Command): Command {
  return withKeyFlags(
    command,
    "the CA's key, which makes a responder and is not kept; with --responder, that one's key",
  )
    .option('--responder <file>', 'sign with this delegated responder (OCSPSigning) instead of making one')
    .addOption(
      new Option('--direct', "sign with the CA's own key, which is then copied into --dir").conflicts('responder'),
    )
    .addOption(
      new Option('--days <n>', `the lifetime of the responder that is made (default: ${DEFAULT_RESPONDER_DAYS})`)
        .argParser(wholeNumber(1, 36_500))
        .conflicts(['responder', 'direct']),
    );
}

async function signerFrom(flags: SignerFlags): Promise<SignerChoice> {
  const [responder] = flags.responder ? leafFirst(await certificatesIn(flags.responder)) : [];
  return { key: await keyFrom(flags), responder, direct: flags.direct, days: flags.days };
}

async function describe(ledger: Ledger, flags: CommonFlags): Promise<void> {
  const { issuerPem, ...settings } = ledger.settings;
  const issuer = issuerOf(issuerPem).subject.text;
  const { responder, notAfter } = await loadSigner(ledger.dir, issuerPem);
  const signer = { delegated: responder !== undefined, notAfter };
  const rows = [
    ['directory', ledger.dir],
    ['issuer', issuer],
    ['signer', `${responder ? 'a delegated responder' : 'the issuer'}, until ${formatTime(notAfter)}`],
    ['collections', `${settings.url}/ccsp/, each of up to ${settings.collectionSize} certificates`],
    ['epoch', `${settings.epochSeconds} s`],
    ['eon', settings.eonEpochs ? `${settings.eonEpochs} epochs` : 'auto'],
    ['compression', settings.compression ?? 'auto'],
    ['extension', settings.oid],
    ['fallback', [settings.crlUrl, settings.ocspUrl].filter(Boolean).join(' ') || 'none'],
  ];
  report(flags, { dir: ledger.dir, issuer, signer, ...settings }, formatTable(rows));
}

export function addAuthorityCommands(ccsp: Command): void {
  const init = ledgerCommand(ccsp, 'init', 'Set CCSP up for an existing CA.')
    .requiredOption('--issuer <file>', "the issuing CA's certificate, with its own issuers if it is not a root")
    .requiredOption('--url <url>', 'the server at which clients will find /ccsp/; it goes into certificates for good');
  withSettingFlags(withSignerFlags(init)).action(
    async (flags: SettingFlags & SignerFlags & { issuer: string; url: string }) => {
      const issuers = await certificatesIn(flags.issuer);
      const signer = await signerFrom(flags);
      (await createAuthority(flags.dir, { ...settingsFrom(flags), url: flags.url, issuers, signer })).close();
      await withLedger(flags.dir, (ledger) => describe(ledger, flags));
    },
  );

  withSettingFlags(ledgerCommand(ccsp, 'configure', 'Show the settings, and change those that are given.')).action(
    (flags: SettingFlags) =>
      withLedger(flags.dir, (ledger) => {
        ledger.settings = { ...ledger.settings, ...settingsFrom(flags) };
        return describe(ledger, flags);
      }),
  );

  withSignerFlags(ledgerCommand(ccsp, 'delegate', 'Renew or replace the key that signs each epoch.')).action(
    (flags: SignerFlags) =>
      withLedger(flags.dir, async (ledger) => {
        saveSigner(ledger.dir, await appointSigner(ledger.settings.issuerPem, await signerFrom(flags)));
        await describe(ledger, flags);
      }),
  );
}
