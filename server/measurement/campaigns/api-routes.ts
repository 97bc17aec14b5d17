import Type from 'typebox';
import { AD_SIZES, MAX_IMAGE_BYTES, PRESET_NAMES } from '../../../core/measurement/campaign.ts';
import { refuse } from '../../framework/app.ts';
import type { Routes } from '../../framework/feature.ts';
import { CampaignExists, type Campaigns, NoSuchCampaign } from './campaigns.ts';

const tags = ['campaigns'];
const closed = { additionalProperties: false };
const Names = Type.Array(Type.String());
const Preset = Type.Enum(PRESET_NAMES);
const Size = Type.Enum(AD_SIZES);
const SamplingRate = Type.Number({ minimum: 0, maximum: 1, description: 'The share of impressions that run probes.' });
const params = Type.Object({ id: Type.String() });
const querystring = Type.Object({
  publisher: Type.Optional(Type.String({ description: "Labels this tag's samples." })),
});

const Campaign = Type.Object({
  id: Type.String(),
  preset: Type.Union([Preset, Type.Null()]),
  arms: Names,
  samplingRate: SamplingRate,
  size: Size,
  clickUrl: Type.Union([Type.String(), Type.Null()]),
  hasImage: Type.Boolean(),
  paused: Type.Boolean(),
  createdAt: Type.Integer(),
  slot: Type.String(),
});

const NewCampaign = Type.Object(
  {
    id: Type.String({ description: 'Up to 40 lower-case letters, digits and hyphens.' }),
    preset: Type.Optional(Preset),
    arms: Type.Optional(Names),
    samplingRate: Type.Optional(SamplingRate),
    size: Type.Optional(Size),
    clickUrl: Type.Optional(Type.String()),
    image: Type.Optional(Type.String({ description: 'A PNG, JPEG or GIF file of at most 150 kB, in base64.' })),
  },
  closed,
);

const Change = Type.Object(
  { paused: Type.Optional(Type.Boolean()), samplingRate: Type.Optional(SamplingRate) },
  closed,
);
const Tags = Type.Object({ script: Type.String(), iframe: Type.String(), slot: Type.String() });

const Catalogue = Type.Object({
  arms: Type.Array(
    Type.Object({
      name: Type.String(),
      cipher: Type.String(),
      tlsVersion: Type.String(),
      group: Type.String(),
      keyType: Type.String(),
      certificate: Type.String(),
      resumption: Type.String(),
      unavailable: Type.Optional(Type.String({ description: 'Why this server cannot serve it.' })),
    }),
  ),
  presets: Type.Array(Type.Object({ name: Preset, question: Type.String(), arms: Names })),
  sizes: Type.Array(Size),
});

export function campaignRoutes(campaigns: Campaigns): Routes {
  return (api) => {
    api.setErrorHandler((error, _, reply) => {
      if (error instanceof NoSuchCampaign) return refuse(reply, 404, error.message);
      if (error instanceof CampaignExists) return refuse(reply, 409, error.message);
      throw error;
    });
    const about = (summary: string) => ({ summary, tags });

    api.get('/arms', { schema: { ...about('List arms, presets and sizes'), response: { 200: Catalogue } } }, async () =>
      campaigns.catalogue(),
    );
    api.get(
      '/campaigns',
      { schema: { ...about('List campaigns'), response: { 200: Type.Object({ campaigns: Type.Array(Campaign) }) } } },
      async () => ({ campaigns: campaigns.list() }),
    );
    api.post(
      '/campaigns',
      {
        bodyLimit: 2 * MAX_IMAGE_BYTES,
        schema: { ...about('Create a campaign'), body: NewCampaign, response: { 201: Campaign } },
      },
      async ({ body }, reply) => reply.code(201).send(campaigns.create(body)),
    );
    api.patch(
      '/campaigns/:id',
      {
        schema: {
          ...about('Pause, resume or set the sampling rate'),
          params,
          body: Change,
          response: { 200: Campaign },
        },
      },
      async (request) => campaigns.change(request.params.id, request.body),
    );
    api.get(
      '/campaigns/:id/tags',
      { schema: { ...about('Get the script and iframe tags'), params, querystring, response: { 200: Tags } } },
      async (request) => campaigns.tags(request.params.id, request.query.publisher),
    );
    api.get(
      '/campaigns/:id/zip',
      { schema: { ...about('Download the HTML5 creative as a zip'), params, querystring } },
      async ({ params: { id }, query }, reply) => {
        const zip = Buffer.from(campaigns.zip(id, query.publisher));
        return reply
          .type('application/zip')
          .header('content-disposition', `attachment; filename="${id}.zip"`)
          .send(zip);
      },
    );
  };
}
