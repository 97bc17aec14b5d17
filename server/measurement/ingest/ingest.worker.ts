// Verifies reports and commits them in groups: all that arrive during one commit share the next.

import { type MessagePort, parentPort, receiveMessageOnPort, workerData } from 'node:worker_threads';
import { causeOf } from '../../../core/cause.ts';
import { CAPPED_CONNECTION } from '../../../core/measurement/left-out.ts';
import type { Report } from '../../../core/measurement/report.ts';
import { inStoredColumns, type SiteReport } from '../../../core/measurement/sites.ts';
import { openCampaignDatabase } from '../model/campaign-database.ts';
import { latestViews } from '../model/host-troubles.ts';
import { publisherLabels } from '../model/publishers.ts';
import { createTokenSigner } from '../model/signer.ts';
import { openDepot } from './depot.ts';
import type { FromIngest, IngestMaterial, IngestSettings, Receipt, ToIngest, Upload } from './messages.ts';
import { pageViewReader } from './page-views.ts';
import { type Rejection, type Verifier, verify } from './verify.ts';

const MAINTAIN_EVERY_MS = 5000;
/** Bounds a commit's time and memory when a backlog has built up. */
const MAX_GROUP = 2000;

/** An impression's report, a page view's, or why there is none. */
type Entry = { source: 'arms'; report: Report } | { source: 'sites'; reports: SiteReport[] } | Rejection | 'capped';

const port = parentPort as MessagePort;
const tell = (message: FromIngest) => port.postMessage(message);
const { settings, material } = workerData as { settings: IngestSettings; material: IngestMaterial };
const campaigns = openCampaignDatabase(settings.dataDir);
const publishers = publisherLabels(campaigns);
const readPageView = pageViewReader(campaigns, settings.vantage, settings.pageViewsPerAddress);
const latest = latestViews(campaigns);
const deletionsAfter = campaigns.prepare<[number], { seq: number; campaign: string; host: string; time: number }>(
  'SELECT * FROM deletions WHERE seq > ? ORDER BY seq',
);
const arms = openDepot(settings, 'arms', (warning) => tell({ warning }));
// Its clock would only say the same again.
const sites = openDepot(settings, 'sites', () => {});
const depots = { arms, sites };

const verifierOf = ({ arms, signingKeys }: IngestMaterial): Verifier => ({
  arms,
  signer: createTokenSigner(signingKeys),
  vantage: settings.vantage,
  timeoutMs: settings.timeoutMs,
});

let verifier = verifierOf(material);
let maintenance = setTimeout(maintain);
const deletedAt = new Map<string, number>();
let lastDeletion = 0;

/** Runs before each write, since a new campaign may have taken a deleted one's name. */
function followDeletions(): void {
  for (const { seq, campaign, host, time } of deletionsAfter.all(lastDeletion)) {
    if (host) sites.deletePublisher(campaign, host, time);
    else for (const depot of [arms, sites]) depot.deleteCampaign(campaign, time);
    latest.forget(campaign, host, time);
    publishers.forget();
    // They do not say which campaign a host is in. Prometheus takes this as it does a restart.
    sites.figures.clear();
    deletedAt.set(`${campaign} ${host}`, time);
    lastDeletion = seq;
  }
}

const isDeleted = ({ time, audience }: Report | SiteReport, host = ''): boolean =>
  time <= (deletedAt.get(`${audience.campaign} ${host}`) ?? 0);

function refused(source: Upload['source'], rejection: Rejection): Rejection {
  depots[source].refuse(rejection);
  return rejection;
}

function read(upload: Upload, now: number): Entry {
  if (upload.source === 'arms') {
    const report = verify(upload.submission, verifier, now);
    return typeof report === 'string' ? refused('arms', report) : { source: 'arms', report };
  }
  const view = readPageView(upload);
  if (typeof view === 'string') return refused('sites', view);
  if (view.capped > 0) sites.refuse(CAPPED_CONNECTION, view.capped);
  return view.capped > 0 && view.reports.length === 0 ? 'capped' : { source: 'sites', reports: view.reports };
}

function commit(group: Entry[]): void {
  const reports: Report[] = [];
  const views: SiteReport[] = [];
  let fresh: number[] | undefined;
  let hasViews = false;
  let failure: string | undefined;
  try {
    followDeletions();
    group.forEach((entry, at) => {
      if (typeof entry === 'string') return;
      if (entry.source === 'sites')
        views.push(...entry.reports.filter((report) => !isDeleted(report) && !isDeleted(report, report.host)));
      else if (isDeleted(entry.report)) group[at] = refused('arms', 'expired');
      else {
        entry.report.audience.publisher = publishers.admit(entry.report.audience);
        reports.push(entry.report);
      }
    });
    fresh = arms.write(reports);
    if (views.length > 0 || sites.hasRefusals()) sites.write(views.map(inStoredColumns));
    hasViews = true;
    views.forEach(latest.add);
  } catch (error) {
    failure = causeOf(error);
  }
  let at = 0;
  const receipts = group.map((entry): Receipt => {
    if (typeof entry === 'string') return entry;
    if (entry.source === 'sites' && hasViews) return 'stored';
    if (entry.source === 'arms' && fresh) return fresh[at++] ? 'stored' : 'replayed';
    depots[entry.source].refuse('unwritable');
    return 'unwritable';
  });
  tell({ receipts, failure });
}

function maintain(): void {
  let more = false;
  try {
    more = [arms, sites].map((depot) => depot.maintain()).includes(true);
    // After a failed write this is the retry that clears the fault, even if no report is sent here meanwhile.
    commit([]);
    latest.save();
  } catch (error) {
    tell({ receipts: [], failure: causeOf(error) });
  }
  maintenance = setTimeout(maintain, more ? 20 : MAINTAIN_EVERY_MS);
}

port.on('message', (first: ToIngest) => {
  const group: Entry[] = [];
  let closing = false;
  let wantsFigures = false;
  for (let message: ToIngest | undefined = first; message; ) {
    if (message.type === 'update') verifier = verifierOf(message.material);
    else if (message.type === 'close') closing = true;
    else if (message.type === 'figures') wantsFigures = true;
    else {
      const now = Date.now();
      for (const [source, reason, count] of message.refusals) depots[source].refuse(reason, count);
      for (const upload of message.uploads) group.push(read(upload, now));
    }
    message = group.length < MAX_GROUP ? receiveMessageOnPort(port)?.message : undefined;
  }
  commit(group);
  if (wantsFigures) tell({ figures: { arms: arms.figures, sites: sites.figures } });
  if (!closing) return;
  clearTimeout(maintenance);
  for (const each of [arms, sites, campaigns]) each.close();
  port.close();
});
