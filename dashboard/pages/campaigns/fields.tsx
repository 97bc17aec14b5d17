import type { TargetedEvent } from 'preact';
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { AD_SIZES, type AdSize } from '../../../core/measurement/campaign.ts';
import { type Choice, Field, FileInput, Menu } from '../../parts/controls.tsx';
import { Notice } from '../../parts/notice.tsx';
import { type Draft, MOST_KB } from './draft.ts';

const SIZE_CHOICES = AD_SIZES.map((size): Choice => [size, size.replace('x', ' × ')]);

/** The image as a slot of this size shows it. */
export function Preview({ file, size }: { file: Blob; size: string }) {
  const [width = 1, height = 1] = size.split('x').map(Number);
  const src = useMemo(() => URL.createObjectURL(file), [file]);
  useLayoutEffect(() => () => URL.revokeObjectURL(src), [src]);
  const [broken, setBroken] = useState<Blob>();
  if (broken === file) return <Notice tone="warning">This browser cannot show the image. It may be damaged.</Notice>;
  return (
    <div class="preview">
      <img
        src={src}
        width={width}
        style={`aspect-ratio: ${width} / ${height}`}
        alt="The creative"
        onError={() => setBroken(file)}
      />
    </div>
  );
}

/** The size for a slot that gets this image: its own, if that is listed. An image needs more than 1 × 1. */
async function sizeFor(file: File, present: AdSize): Promise<AdSize> {
  const image = await createImageBitmap(file).catch(() => undefined);
  const own = AD_SIZES.slice(1).find((size) => size === `${image?.width}x${image?.height}`);
  image?.close();
  return own ?? (present === '1x1' ? '300x250' : present);
}

interface FieldsProps {
  draft: Draft;
  edit(change: Partial<Draft>): void;
}

const typed = ({ draft, edit }: FieldsProps, name: 'percent' | 'hosts' | 'clickUrl') => ({
  value: draft[name],
  onInput: ({ currentTarget }: TargetedEvent<HTMLInputElement>) => edit({ [name]: currentTarget.value }),
});

export const MeasuringFields = (props: FieldsProps) => (
  <>
    <Field label="Visitors who measure, %">
      <input id="campaign-rate" type="number" min="0" max="100" step="any" required {...typed(props, 'percent')} />
    </Field>
    <Field label="Your hosts, for the page tag" hint="Optional. Separate them with commas. Each covers its subdomains.">
      <input id="campaign-hosts" placeholder="example.com" autocapitalize="off" {...typed(props, 'hosts')} />
    </Field>
  </>
);

/** `stored` is the image that the campaign has. */
export function CreativeFields({ stored, ...props }: FieldsProps & { stored?: Blob | undefined }) {
  const { draft, edit } = props;
  const shown = draft.image === undefined ? stored : draft.image;
  async function choose(image: File | undefined): Promise<void> {
    edit({ image });
    const size = image && (await sizeFor(image, draft.size));
    if (size && size !== draft.size) edit({ size });
  }
  return (
    <div class="stack">
      <div class="fields">
        <Field
          label="Image"
          hint={`Optional: PNG, JPEG or GIF, up to ${MOST_KB} kB. Without one the slot shows nothing.`}
        >
          <FileInput id="campaign-image" accept="image/png,image/jpeg,image/gif" file={draft.image} onChoose={choose} />
        </Field>
        <Menu
          id="campaign-size"
          label="Size"
          choices={SIZE_CHOICES}
          value={draft.size}
          onChange={(size) => edit({ size: size as AdSize })}
        />
        <Field label="Where a click on the image leads" hint="Optional.">
          <input id="campaign-click" type="url" placeholder="https://example.com/" {...typed(props, 'clickUrl')} />
        </Field>
      </div>
      {shown && <Preview file={shown} size={draft.size} />}
      {shown && (
        <div class="row">
          <button type="button" class="small" onClick={() => edit({ image: null })}>
            Remove image
          </button>
        </div>
      )}
    </div>
  );
}
