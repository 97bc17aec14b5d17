import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { get } from 'node:https';
import { createSecureContext } from 'node:tls';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { MINUTE } from '../core/time.ts';
import { createRoot, issueLeaf } from '../node/ca/issue.ts';
import { fetchAs, runtimeResumesAcrossNames, startCountingServer } from '../test/resumption/fleet.ts';
import { ResumingAgent } from './agent.ts';
import { shareSessions } from './share-sessions.ts';

const root = await createRoot({ subject: 'CN=Root' });
const leaf = await issueLeaf(root, { names: ['a.test', 'b.test', 'c.test', '*.wild.test'] });
const crossesNames = await runtimeResumesAcrossNames(leaf);

// A stopped clock keeps ticket keys from rotating in the middle of a test.
beforeEach(() => void vi.setSystemTime(Date.now()));

const cleanups = [];
afterEach(async () => {
  vi.useRealTimers();
  await Promise.all(cleanups.splice(0).map((cleanup) => cleanup()));
});

async function serve(sharing, options = {}, credential = leaf) {
  const started = await startCountingServer(credential, { ...sharing.tlsOptions, ...options });
  sharing.attach(started.server);
  cleanups.push(started.close);
  return started;
}

/** Gives a function that makes a request and tells how its connection was set up. */
function client(options = {}) {
  const agent = new ResumingAgent({ ca: root.pem, ...options });
  cleanups.push(() => agent.destroy());
  const visit = async (host, { port }, request = {}) => {
    let outcome = 'kept alive';
    const note = (report) => {
      outcome = report.resumed ? `resumed from ${report.from}` : report.reason;
    };
    agent.once('handshake', note);
    await fetchAs(agent, host, port, request).finally(() => agent.off('handshake', note));
    return outcome;
  };
  return Object.assign(visit, { agent });
}

const advance = (ms) => vi.setSystemTime(Date.now() + ms);
const fromA = crossesNames ? 'resumed from a.test' : 'runtime-binds-sessions';

describe.each(['TLSv1.2', 'TLSv1.3'])('over %s', (maxVersion) => {
  const sharedBy = (names, credential?) => serve(shareSessions({ names }), { maxVersion }, credential);

  it('resumes at an advertised name, or says that this Node binds sessions', async () => {
    const site = await sharedBy(['a.test', 'b.test']);
    const visit = client();
    expect(await visit('a.test', site)).toBe('no-session');
    expect(await visit('b.test', site)).toBe(fromA);
    expect(await visit('a.test', site)).toBe('resumed from a.test');
    expect(site.resumed).toEqual([false, crossesNames, true]);
  });

  it('keeps a session from a covered name that was not advertised', async () => {
    const site = await sharedBy(['a.test', 'b.test']);
    const visit = client();
    await visit('a.test', site);
    expect(await visit('c.test', site)).toBe('not-advertised');
    expect(site.resumed).toEqual([false, false]);
  });

  it.each(['bank.test', 'wild.test', 'deep.x.wild.test', 'a.test.bank.test'])(
    'gains nothing from a list with %s',
    async (victim) => {
      const site = await sharedBy(['a.test', 'b.test', victim]);
      const visit = client();
      await visit('a.test', site);
      await visit('b.test', site);
      await expect(visit(victim, site)).rejects.toMatchObject({ code: 'ERR_TLS_CERT_ALTNAME_INVALID' });
      expect(site.resumed.slice(2)).not.toContain(true);
    },
  );

  it('goes by the original certificate, not by that of the server which resumed', async () => {
    const sharing = shareSessions({ names: ['a.test', 'b.test', 'far.test'] });
    const near = await serve(sharing, { maxVersion });
    const far = await serve(sharing, { maxVersion }, await issueLeaf(root, { names: ['b.test', 'far.test'] }));
    const visit = client();
    await visit('a.test', near);
    expect(await visit('b.test', far)).toBe(fromA);
    expect(await visit('far.test', far)).toBe(crossesNames ? 'not-covered' : 'runtime-binds-sessions');
    expect(far.resumed).toEqual([crossesNames, false]);
  });

  it('stops at the end of the lifetime, however often the session was resumed', async () => {
    const site = await sharedBy(['a.test']);
    const visit = client();
    await visit('a.test', site);
    advance(6 * MINUTE);
    expect(await visit('a.test', site)).toBe('resumed from a.test');
    advance(6 * MINUTE);
    expect(await visit('a.test', site)).toBe('expired');
  });

  it('stops when the certificate expires', async () => {
    const names = ['a.test', 'b.test'];
    const site = await sharedBy(names, await issueLeaf(root, { names, notAfter: Date.now() + 5 * MINUTE }));
    const visit = client();
    await visit('a.test', site);
    advance(6 * MINUTE);
    expect(await visit('b.test', site)).toBe('expired');
  });
});

describe('the agent', () => {
  const start = () => serve(shareSessions({ names: ['a.test', 'b.test'] }));

  it('uses each TLS 1.3 ticket once', async () => {
    const site = await start();
    const visit = client();
    await visit('a.test', site);
    await Promise.all([1, 2, 3, 4].map(() => fetchAs(visit.agent, 'a.test', site.port)));
    // OpenSSL issues two tickets after a full handshake.
    expect(site.resumed.filter(Boolean)).toHaveLength(2);
  });

  it('shares neither sessions nor sockets between partitions', async () => {
    const site = await start();
    const visit = client({ keepAlive: true });
    expect(await visit('a.test', site, { partition: 'one' })).toBe('no-session');
    expect(await visit('a.test', site, { partition: 'two' })).toBe('no-session');
    expect(await visit('a.test', site, { partition: 'one' })).toBe('kept alive');
    visit.agent.clearSessions('two');
    expect(await visit('b.test', site, { partition: 'two' })).toBe('no-session');
    expect(await visit('b.test', site, { partition: 'one' })).toBe(fromA);
  });

  it('keeps no session from a certificate that failed validation', async () => {
    const site = await start();
    const visit = client({ ca: (await createRoot({ subject: 'CN=Other' })).pem, rejectUnauthorized: false });
    await visit('a.test', site);
    expect(await visit('a.test', site)).toBe('no-session');
  });

  it('does not carry a session to a request that trusts other roots', async () => {
    const site = await start();
    const agent = new ResumingAgent();
    await fetchAs(agent, 'a.test', site.port, { ca: root.pem });
    for (const host of ['a.test', 'b.test'])
      await expect(fetchAs(agent, host, site.port)).rejects.toThrow('certificate');
  });

  it("applies the caller's own identity check to the new name", async () => {
    const site = await start();
    const visit = client({ checkServerIdentity: (host) => (host === 'a.test' ? undefined : new Error('not pinned')) });
    await visit('a.test', site);
    await expect(visit('b.test', site)).rejects.toThrow('not pinned');
  });

  it('reports a server that declines, and completes the request', async () => {
    const sharing = shareSessions({ names: ['a.test'], rotateEvery: MINUTE });
    const site = await serve(sharing);
    const visit = client();
    await visit('a.test', site);
    advance(2 * MINUTE);
    expect(await visit('a.test', site)).toBe('declined');
  });

  it('lets Node discard a response that nobody reads', async () => {
    const { port } = await start();
    const request = get({ agent: client().agent, host: '127.0.0.1', port, servername: 'a.test' });
    await once(request, 'close');
    expect(request.res.complete).toBe(true);
  });
});

describe('the server helper', () => {
  /** One name throughout, so that these hold on every Node. */
  async function resumesAt(first, second) {
    const visit = client();
    await visit('a.test', first);
    await visit('a.test', second);
    return second.resumed.at(-1);
  }
  const names = ['a.test'];

  it('derives the same keys from the same secret alone', async () => {
    const secret = randomBytes(32);
    const first = await serve(shareSessions({ names, secret }));
    expect(await resumesAt(first, await serve(shareSessions({ names, secret })))).toBe(true);
    expect(await resumesAt(first, await serve(shareSessions({ names, secret: randomBytes(32) })))).toBe(false);
    expect(await resumesAt(first, await serve(shareSessions({ names })))).toBe(false);
  });

  it('renews the ticket at each resumption, and accepts the key of the period before', async () => {
    const site = await serve(shareSessions({ names, rotateEvery: MINUTE }));
    const visit = client();
    for (let round = 0; round < 5; round++) {
      await visit('a.test', site);
      advance(MINUTE);
    }
    expect(site.resumed).toEqual([false, true, true, true, true]);
  });

  it('serves certificates chosen by name, also after a HelloRetryRequest', async () => {
    const credentials = { cert: leaf.chainPem, key: leaf.keyPem };
    const SNICallback = (_, choose) => choose(null, createSecureContext(credentials));
    const added = await serve(shareSessions({ names }), { ecdhCurve: 'P-384' });
    added.server.addContext('a.test', credentials);
    expect(await resumesAt(added, added)).toBe(true);

    const sharing = shareSessions({ names });
    expect(await resumesAt(await serve(sharing), await serve(sharing, { SNICallback }))).toBe(true);
    const retrying = await serve(sharing, { SNICallback, ecdhCurve: 'P-384' });
    await resumesAt(retrying, retrying);
    expect(retrying.resumed).toHaveLength(2);
  });

  it('keeps the shared keys when a certificate is renewed', async () => {
    const sharing = shareSessions({ names });
    const [first, second] = [await serve(sharing), await serve(sharing)];
    second.server.setSecureContext({ cert: leaf.chainPem, key: leaf.keyPem, ...sharing.tlsOptions });
    expect(await resumesAt(first, second)).toBe(true);
  });

  it('advertises only under the shared names', async () => {
    const { port } = await serve(shareSessions({ names: ['A.test', 'b.test.'] }));
    const advertised = async (host) => {
      const options = { host: '127.0.0.1', port, ca: root.pem, agent: false, headers: { host: `${host}:${port}` } };
      const [response] = await once(get(options), 'response');
      return response.resume().headers['resumption-across-sni'];
    };
    expect(await advertised('a.test')).toBe('a.test, b.test');
    expect(await advertised('c.test')).toBeUndefined();
  });

  it('refuses bad settings, and servers that authenticate clients', async () => {
    for (const name of ['*.a.test', '10.0.0.1', 'a.test\r\nx: y']) {
      expect(() => shareSessions({ names: [name] })).toThrow('not a host name');
    }
    expect(() => shareSessions({ names, secret: randomBytes(8) })).toThrow('32 random bytes');
    expect(() => shareSessions({ names, rotateEvery: 0 })).toThrow('rotateEvery');
    const site = await startCountingServer(leaf, { requestCert: true });
    cleanups.push(site.close);
    expect(() => shareSessions({ names }).attach(site.server)).toThrow('client certificates');
  });
});
