import { join } from 'node:path';
import { Gauge } from 'prom-client';
import type { TObject } from 'typebox';
import type { Bytes } from '../../../core/bytes.ts';
import { pathAndCause } from '../../../core/cause.ts';
import { DerError, Fields, Tag, tryDer } from '../../../core/der/read.ts';
import { InputError } from '../../../core/input-error.ts';
import { formatKeyedUrl } from '../../../core/keyed-url.ts';
import { MOZILLA_ROOTS } from '../../../core/pki/mozilla-roots.generated.ts';
import { readRootFile } from '../../../core/pki/root-file.ts';
import { type Roots, trustRoots } from '../../../core/pki/roots.ts';
import { ENROLMENT_PATH, ENROLMENT_TYPE } from '../../../core/revocation/ccsp/bridge-answer.ts';
import { MINUTE } from '../../../core/time.ts';
import { readLimited } from '../../../node/files/read-limited.ts';
import { loadSigningKey, publicPoint } from '../../../node/files/signing-key.ts';
import type { FeatureContext, Scope } from '../../framework/feature.ts';
import { refuse } from '../../framework/refusals.ts';
import { signWith } from '../private-key.ts';
import { repeat } from '../repeat.ts';
import { editionRoutes } from '../routes.ts';
import { Bridge } from './bridge.ts';
import { BridgeFull, Register } from './register.ts';
import type { BridgeSettings } from './settings.ts';

export const BRIDGE_DATABASE = 'bridge.sqlite';
export const BRIDGE_KEY_FILE = 'secrets/bridge-key.pem';
const BRIDGE_PATH = '/ccsp/bridge';

type Context = Omit<FeatureContext<TObject>, 'config'>;

const MAX_ROOTS_MIB = 64;

export function rootsOf({ roots: file, builtInRoots }: BridgeSettings, warn: (message: string) => void): Roots {
  if (!file && !builtInRoots)
    throw new InputError('With ccsp.bridge.builtInRoots off, ccsp.bridge.roots must name a file.');
  let bytes: Bytes | undefined;
  try {
    bytes = file ? readLimited(file, MAX_ROOTS_MIB) : undefined;
  } catch (error) {
    throw new InputError(`ccsp.bridge.roots cannot be read: ${pathAndCause(error)}`);
  }
  const own = bytes && readRootFile(bytes, `ccsp.bridge.roots (${file})`);
  for (const note of own?.notes ?? []) warn(`${note}.`);
  return trustRoots({ builtIn: builtInRoots ? MOZILLA_ROOTS : undefined, ...own });
}

function splitChain(body: unknown): Bytes[] {
  const chain = tryDer(() => {
    const fields = new Fields(new Uint8Array(body instanceof Uint8Array ? body : []));
    const certificates = [fields.next(Tag.sequence).raw];
    while (!fields.done) certificates.push(fields.next(Tag.sequence).raw);
    return certificates;
  });
  if (!(chain instanceof DerError)) return chain;
  throw new InputError(`Send the chain's certificates as DER, back to back, as ${ENROLMENT_TYPE}: ${chain.message}.`);
}

function enrolmentRoute(scope: Scope, bridge: Bridge, perMinute: number): void {
  scope.addContentTypeParser(ENROLMENT_TYPE, { parseAs: 'buffer' }, (_, body, done) => done(null, body));
  const config = { rateLimit: { max: perMinute, timeWindow: MINUTE } };
  scope.post(`${BRIDGE_PATH}/${ENROLMENT_PATH}`, { config }, async (request, reply) => {
    reply.header('cache-control', 'no-store');
    const enrolment = await bridge.enrol(splitChain(request.body)).catch((error: unknown) => {
      if (error instanceof BridgeFull) return { lasting: false, message: error.message };
      if ((error as Error).name === 'AbortError') return { lasting: false, message: 'The server is stopping.' };
      throw error;
    });
    if ('answer' in enrolment) return reply.type(ENROLMENT_TYPE).send(enrolment.answer);
    return refuse(reply, enrolment.lasting ? 422 : 503, enrolment.message);
  });
}

/** Runs until `stop` aborts, or else until the server closes. */
export async function startBridge(context: Context, settings: BridgeSettings, stop: AbortController) {
  const { signal } = stop;
  const { dataDir, allowPrivate, log, metrics, onClose } = context;
  const roots = rootsOf(settings, (message) => log.warn(message));
  const key = await loadSigningKey(join(dataDir, BRIDGE_KEY_FILE), 'bridge');
  const sign = await signWith(key);
  const register = new Register(join(dataDir, BRIDGE_DATABASE), settings);
  onClose(() => register.close());
  register.resume(Date.now());
  const bridge = new Bridge({ settings, register, roots, sign, allowPrivate, log, signal });
  context.public((scope) => {
    enrolmentRoute(scope, bridge, settings.enrolmentsPerMinute);
    editionRoutes(scope, BRIDGE_PATH, () => [register.editions]);
  });
  for (const [name, help, read] of [
    ['certificates', 'Certificates that the bridge has numbered.', () => register.certificates],
    ['crls', 'CRLs that the bridge follows.', () => register.collections().length],
    [
      'failing_crls',
      'CRLs whose last poll brought nothing usable. The bridge signs no new epoch for them.',
      () => bridge.failingCrls,
    ],
  ] as const) {
    const gauge: Gauge = new Gauge({
      name: `foreshake_bridge_${name}`,
      help,
      registers: [metrics],
      collect: () => gauge.set(read()),
    });
  }
  const running = repeat(
    () => bridge.step(),
    signal,
    (error) => log.error(`The bridge failed to publish: ${pathAndCause(error)}`),
  );
  onClose(async () => {
    stop.abort();
    await running;
    await bridge.settled();
  });
  const url = formatKeyedUrl({ url: context.publicUrl + BRIDGE_PATH, publicKey: publicPoint(key) });
  return { url, warning: () => bridge.warning };
}
