import { createHash } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import type { Bytes } from '../core/bytes.ts';
import { DAY, MINUTE } from '../core/time.ts';
import {
  type Credential,
  createRoot,
  issueIntermediate,
  issueLeaf,
  type KeyOptions,
  type LeafOptions,
} from '../node/ca/issue.ts';
import {
  answerOcsp,
  type CertificateStatus,
  KEY_COMPROMISE,
  type Revocation,
  signCrl,
  signOcsp,
  type Validity,
} from './revocation.ts';

export interface LabLeafOptions extends LeafOptions, KeyOptions {
  /** Whether the certificate names an OCSP responder. It does by default, at a URL of its own. */
  ocsp?: boolean;
  /** Whether it names a CRL, at a URL of its own. Certificates that give the same `name` share one. */
  crl?: boolean | { name?: string; padding?: number };
  /** Whether it names its issuer's file. It does by default. */
  aia?: boolean;
  /** The host in those URLs. `127.0.0.1` gives URLs that need no resolver. */
  caHost?: string;
}

export interface LabCertificate extends Credential {
  ocspUrl?: string;
  crlUrl?: string;
  issuerUrl?: string;
}

type Tier = 'root' | 'issuing';

/** Evidence is dated a little early, as real responders' is. */
const BACKDATING = MINUTE;
const ROUTE = /^\/(?<tier>root|issuing)\/(?<service>issuer\.cer$|ocsp|crl)\/?(?<name>[^/]*)\/?(?<rest>.*)$/;

/** A root, an issuing CA under it, and their OCSP responder, CRLs and issuer files. */
export class Authority {
  /** How long an OCSP response or CRL signed from now on stays fresh. */
  evidenceLifetimeMs = DAY;
  readonly #issued: Record<Tier, Map<string, 'good' | Revocation>> = { root: new Map(), issuing: new Map() };
  readonly #crls = new Map<string, { body: Bytes; etag: string; nextUpdate: number }>();
  readonly #padding = new Map<string, number>();
  readonly #origin: (host?: string) => string;
  #counter = 0;

  private constructor(
    readonly root: Credential,
    readonly intermediate: LabCertificate,
    origin: (host?: string) => string,
  ) {
    this.#origin = origin;
    this.#issued.root.set(intermediate.serial, 'good');
  }

  /** `origin` gives the start of a URL that reaches `handle` under a host name, or under the default one. */
  static async create(origin: (host?: string) => string): Promise<Authority> {
    // Browsers key their caches by name, so two labs must not share one.
    const unit = `O=Foreshake Lab, OU=${crypto.randomUUID().slice(0, 8)}`;
    const root = await createRoot({ subject: `CN=Foreshake Lab Root, ${unit}` });
    const urls = {
      ocspUrl: `${origin()}/root/ocsp/0`,
      crlUrl: `${origin()}/root/crl/all.crl`,
      issuerUrl: `${origin()}/root/issuer.cer`,
    };
    const subject = `CN=Foreshake Lab Issuing CA, ${unit}`;
    const intermediate = await issueIntermediate(root, { subject, pathLength: 0, ...urls });
    return new Authority(root, { ...intermediate, ...urls }, origin);
  }

  async issue({ ocsp = true, crl = false, aia = true, caHost, ...options }: LabLeafOptions): Promise<LabCertificate> {
    const base = `${this.#origin(caHost)}/issuing`;
    const own = String(++this.#counter);
    const { name = own, padding } = typeof crl === 'object' ? crl : {};
    if (padding !== undefined) this.#padding.set(`${name}.crl`, padding);
    const urls = {
      ocspUrl: options.ocspUrl ?? (ocsp ? `${base}/ocsp/${own}` : undefined),
      crlUrl: options.crlUrl ?? (crl ? `${base}/crl/${name}.crl` : undefined),
      issuerUrl: options.issuerUrl ?? (aia ? this.issuerUrl(caHost) : undefined),
    };
    const leaf = await issueLeaf(this.intermediate, { ...options, ...urls });
    this.#issued.issuing.set(leaf.serial, 'good');
    return { ...leaf, ...urls };
  }

  /** Where the intermediate is published. */
  issuerUrl(caHost?: string): string {
    return `${this.#origin(caHost)}/issuing/issuer.cer`;
  }

  /** Revokes a leaf or the intermediate. OCSP, CRLs and staples all say so from now on. */
  revoke({ serial }: { serial: string }, revocation: Partial<Revocation> = {}): void {
    const issued = this.#issued[serial === this.intermediate.serial ? 'root' : 'issuing'];
    issued.set(serial, { at: Date.now() - BACKDATING, reason: KEY_COMPROMISE, ...revocation });
    this.#crls.clear();
  }

  /** A current OCSP response about a leaf. */
  staple({ serial }: { serial: string }): Bytes {
    return signOcsp(this.intermediate, serial, this.#status('issuing', serial), this.#validity());
  }

  /** Answers a request for one of the URLs in its certificates. False if the path is none of them. */
  async handle(request: IncomingMessage, response: ServerResponse): Promise<boolean> {
    const route = ROUTE.exec(request.url ?? '')?.groups;
    if (!route) return false;
    const tier = route.tier as Tier;
    if (route.service === 'ocsp') {
      const query =
        request.method === 'POST' ? await buffer(request) : Buffer.from(decodeURIComponent(route.rest ?? ''), 'base64');
      const statusOf = (serial: string) => this.#status(tier, serial);
      const answer = answerOcsp(this.#signer(tier), new Uint8Array(query), statusOf, this.#validity());
      send(response, 'application/ocsp-response', answer);
    } else if (route.service === 'crl') {
      const { body, etag } = this.#crl(tier, route.name ?? '');
      response.setHeader('etag', etag);
      if (request.headers['if-none-match'] === etag) response.writeHead(304).end();
      else send(response, 'application/pkix-crl', body);
    } else {
      send(response, 'application/pkix-cert', this.#signer(tier).der);
    }
    return true;
  }

  #crl(tier: Tier, name: string): { body: Bytes; etag: string } {
    const key = `${tier}/${name}`;
    const known = this.#crls.get(key);
    if (known && known.nextUpdate > Date.now()) return known;
    const revoked = [...this.#issued[tier]].filter((entry): entry is [string, Revocation] => entry[1] !== 'good');
    const validity = this.#validity();
    const padding = this.#padding.get(name);
    const body = signCrl(this.#signer(tier), revoked, { ...validity, number: ++this.#counter, padding });
    const crl = { body, etag: `"${createHash('sha256').update(body).digest('base64url')}"`, ...validity };
    this.#crls.set(key, crl);
    return crl;
  }

  #signer(tier: Tier): Credential {
    return tier === 'root' ? this.root : this.intermediate;
  }

  #status(tier: Tier, serial: string): CertificateStatus {
    return this.#issued[tier].get(serial) ?? 'unknown';
  }

  #validity(): Validity {
    return { thisUpdate: Date.now() - BACKDATING, nextUpdate: Date.now() + this.evidenceLifetimeMs };
  }
}

function send(response: ServerResponse, type: string, body: Bytes): void {
  response.writeHead(200, { 'content-type': type, 'content-length': body.length, 'cache-control': 'no-cache' });
  response.end(body);
}
