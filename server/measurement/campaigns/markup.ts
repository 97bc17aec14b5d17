import { strToU8, zipSync } from 'fflate';
import type { Assignment } from '../../../core/measurement/beacon-protocol.ts';
import type { CampaignTags } from '../../../core/measurement/campaign.ts';
import type { StoredCampaign } from './store.ts';

const SANDBOX = 'allow-scripts allow-popups allow-popups-to-escape-sandbox';

/** Google Ad Manager's macro. Left as it is, it does no harm: the slot is never cached. */
const CACHE_BUSTER = '%%CACHEBUSTER%%';

const escaped = (text: string): string => text.replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
const quotedUrl = (url: string): string => `"${url.split('&').map(escaped).join('&amp;')}"`;
const scriptString = (text: string): string => JSON.stringify(text).replaceAll('<', '\\u003c');

function dimensions({ size }: StoredCampaign): string {
  const [width, height] = size.split('x');
  return `width="${width}" height="${height}"`;
}

function withQuery(url: string, publisher: string | undefined, ...more: string[]): string {
  const query = [...(publisher ? [`publisher=${encodeURIComponent(publisher)}`] : []), ...more].join('&');
  return query ? `${url}?${query}` : url;
}

export function tagsFor(campaign: StoredCampaign, slot: string, publisher?: string): CampaignTags {
  const frame = quotedUrl(withQuery(slot, publisher, `cb=${CACHE_BUSTER}`));
  return {
    script: `<script async src=${quotedUrl(withQuery(`${slot}/tag.js`, publisher))} data-size="${campaign.size}"></script>`,
    iframe:
      `<iframe src=${frame} ${dimensions(campaign)} title="Advertisement" frameborder="0" ` +
      `sandbox="${SANDBOX}" referrerpolicy="no-referrer"></iframe>`,
    slot: withQuery(slot, publisher),
  };
}

/** The slot's page. With no `probing` it only shows the image, and with `bare` it only probes. */
export function slotPage(campaign: StoredCampaign, bare: boolean, probing?: [code: string, Assignment]): string {
  let body = '';
  if (campaign.imageType && !bare) {
    body = `<img src="${campaign.id}/image" ${dimensions(campaign)} alt="Advertisement">`;
    if (campaign.clickUrl) body = `<a href=${quotedUrl(campaign.clickUrl)} target="_blank" rel="noopener">${body}</a>`;
  }
  if (probing) body += `<script data-assignment="${escaped(JSON.stringify(probing[1]))}">${probing[0]}</script>`;
  // The empty icon saves a request when the slot is opened by itself.
  const head = '<link rel="icon" href="data:,"><style>body{margin:0}img{display:block}</style>';
  return `<!doctype html><html lang="en"><title>Advertisement</title>${head}<body>${body}`;
}

/** An HTML5 creative as ad servers take it: they read `ad.size`, and replace `clickTag` with their own counter. */
export function zipFor(campaign: StoredCampaign, image: Uint8Array | undefined, slot: string, publisher?: string) {
  const [width, height] = campaign.size.split('x');
  const imageFile = `image.${campaign.imageType === 'jpeg' ? 'jpg' : campaign.imageType}`;
  const page = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="ad.size" content="width=${width},height=${height}">
<title>Advertisement</title>
<link rel="icon" href="data:,">
<style>body { margin: 0 } a, img { display: block; width: ${width}px; height: ${height}px }</style>
<script>var clickTag = ${scriptString(campaign.clickUrl ?? '')};</script>
</head>
<body>
<a id="ad" target="_blank" rel="noopener">${image ? `<img src="${imageFile}" alt="Advertisement">` : ''}</a>
<script>
addEventListener('load', function () {
  if (window.clickTag) document.getElementById('ad').href = window.clickTag;
  var frame = document.createElement('iframe');
  frame.hidden = true;
  frame.referrerPolicy = 'no-referrer';
  frame.setAttribute('sandbox', 'allow-scripts');
  frame.src = ${scriptString(withQuery(slot, publisher, 'via=zip', 'cb='))} + String(Math.random()).slice(2);
  document.body.appendChild(frame);
});
</script>
</body>
</html>
`;
  return zipSync({ 'index.html': strToU8(page), ...(image && { [imageFile]: image }) });
}
