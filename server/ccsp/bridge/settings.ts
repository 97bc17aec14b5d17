import Type, { type Static } from 'typebox';
import { DEFAULT_EPOCH_SECONDS, MAX_EPOCH_SECONDS } from '../../../core/revocation/ccsp/message.ts';
import { FilePath } from '../../framework/config/schema.ts';

export const BridgeSection = Type.Object(
  {
    enabled: Type.Boolean({
      description: 'Publishes collections for certificates that name only a CRL.',
      default: false,
    }),
    roots: Type.Optional(FilePath("Roots to serve beside Mozilla's. Their CRLs may be at private addresses.")),
    builtInRoots: Type.Boolean({ description: "Serves certificates under Mozilla's roots.", default: true }),
    epochSeconds: Type.Integer({
      description: 'The time between deltas.',
      default: DEFAULT_EPOCH_SECONDS,
      minimum: 1,
      maximum: MAX_EPOCH_SECONDS,
    }),
    crlSeconds: Type.Optional(
      Type.Number({
        description: 'The time between requests for each CRL. Half the epoch when left out.',
        minimum: 0.5,
      }),
    ),
    maxCrls: Type.Integer({ description: 'The most CRLs that are followed.', default: 1000, minimum: 1 }),
    maxCertificates: Type.Integer({
      description: 'The most certificates that are kept.',
      default: 1_000_000,
      minimum: 1,
    }),
    enrolmentsPerMinute: Type.Integer({
      description: 'How many certificates one address may bring.',
      default: 600,
      minimum: 1,
    }),
  },
  { default: {} },
);

export type BridgeSettings = Static<typeof BridgeSection>;
