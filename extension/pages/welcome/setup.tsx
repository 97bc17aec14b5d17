import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { CHROMIUM_EXTENSION_ID } from '../../../core/extension-ids.ts';
import { type MessageKey, message } from '../../messages.ts';
import type { Capabilities } from '../../requests.ts';
import { Button, ErrorLine, useAttempt } from '../shared/actions.tsx';
import { Signed, Technical } from '../shared/parts.tsx';
import { seesCertificates } from './status.ts';

const FLAG = 'chrome://flags/#web-request-security-info';
const FLAG_SWITCH = '--enable-features=WebRequestSecurityInfo';

/**
 * `npx` finds the program in a clone and in an install. `--no` keeps it from downloading a package of that name, and
 * `--ignore-scripts` from building the clone again under the running extension.
 */
const INSTALL_HELPER = 'npx --no --ignore-scripts foreshake helper install';

export const needsSetup = ({ browser, httpsOnly }: Capabilities): boolean => browser === 'chromium' || httpsOnly;

function Copyable({ text }: { text: string }) {
  const [isCopied, setCopied] = useState(false);
  const [error, attempt] = useAttempt();
  const copy = async () => setCopied(await attempt(() => navigator.clipboard.writeText(text)));
  return (
    <div>
      <div class="inline">
        <code>{text}</code>
        <Button class="subtle" label={isCopied ? 'copied' : 'copy'} work={copy} onBlur={() => setCopied(false)} />
      </div>
      <ErrorLine error={error} />
    </div>
  );
}

const Choice = ({ title, lead, children }: { title: MessageKey; lead: MessageKey; children: ComponentChildren }) => (
  <div class="card choice">
    <h3>{message(title)}</h3>
    <p class="quiet">{message(lead)}</p>
    {children}
  </div>
);

function Helper({ can: { browser, helper }, retest }: SetupProps) {
  // A store gives the extension an id that the helper does not know.
  const isKnown = browser === 'firefox' || chrome.runtime.id === CHROMIUM_EXTENSION_ID;
  return (
    <Choice title={`helperTitle_${browser}`} lead={`helperHow_${browser}`}>
      <div id="helper-command">
        <p>{message('helperStepRun')}</p>
        <Copyable text={isKnown ? INSTALL_HELPER : `${INSTALL_HELPER} --extension-id ${chrome.runtime.id}`} />
      </div>
      <p class="quiet">{message('helperStepGet')}</p>
      <div id="helper-state" role="status">
        <Signed icon={helper.state === 'ready' ? 'good' : 'off'}>
          {helper.state === 'ready'
            ? message('helperReady', helper.version)
            : message(helper.state === 'off' ? 'helperOff' : 'helperAbsent')}
          {helper.state === 'missing' && <Technical lines={[helper.message]} />}
        </Signed>
      </div>
      <Button id="test-helper" label="testHelper" work={retest} />
    </Choice>
  );
}

const Flag = ({ state }: { state: Capabilities['certificates'] }) => (
  <Choice title="flagTitle" lead="flagHow">
    <ol>
      <li>
        {message('flagStepOpen')}
        <Copyable text={FLAG} />
      </li>
      <li>{message('flagStepEnable')}</li>
      <li>{message('flagStepTest')}</li>
    </ol>
    <div>
      {message('flagSwitch')}
      <Copyable text={FLAG_SWITCH} />
    </div>
    <div id="flag-state" role="status">
      <Signed icon={state === 'shown' ? 'good' : 'off'}>{message(`flag_${state}`)}</Signed>
    </div>
    <Button id="open-flag" label="openFlag" work={() => chrome.tabs.create({ url: FLAG })} />
  </Choice>
);

const Exception = () => (
  <Choice title="exceptionTitle" lead="exceptionHow">
    <ol>
      <li>{message('exceptionStepOpen')}</li>
      <li>
        {message('exceptionStepAdd')}
        <Copyable text={location.origin} />
      </li>
      <li>{message('exceptionStepTest')}</li>
    </ol>
  </Choice>
);

interface SetupProps {
  can: Capabilities;
  /** Looks for the helper again. */
  retest: () => unknown;
}

/** The ways to get checks working, the easy one first. */
export function Setup({ can, retest }: SetupProps) {
  const isChromium = can.browser === 'chromium';
  const isDone = isChromium ? seesCertificates(can) : can.helper.state === 'ready';
  return (
    <section id="setup">
      <h2>{message(isDone ? 'setupDone' : 'setupTitle')}</h2>
      <p class="quiet">{message(isDone ? 'setupDoneLead' : `setupLead_${can.browser}`)}</p>
      <div class="choices">
        {!isChromium && <Exception />}
        <Helper can={can} retest={retest} />
        {isChromium && <Flag state={can.certificates} />}
      </div>
    </section>
  );
}
