// All that runs in the browser. Pages come whole from the server: this opens parts of them, sends actions and polls.

import { closeDialog, openDialog, send } from './actions.ts';
import { countTicks, download, downloadTicked, tickedPaths } from './files.ts';
import { inspect, poll } from './live.ts';
import { ask, element, toast } from './server.ts';
import { applyTheme, switchTheme } from './theme.ts';

applyTheme();

function onClick(event: MouseEvent): unknown {
  const control = event.target instanceof Element && event.target.closest<HTMLElement>('a, button');
  if (!control || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const { inspect: target, dialog, copy } = control.dataset;
  if (target !== undefined || 'download' in control.dataset) event.preventDefault();
  if (target !== undefined) return inspect(target, control);
  if ('download' in control.dataset) return download(control.getAttribute('href') ?? '');
  if (dialog) return openDialog(dialog, tickedPaths(control));
  if (copy) return navigator.clipboard.writeText(copy).then(() => (control.textContent = 'Copied'));
  if ('close' in control.dataset) return closeDialog();
  return 'themeSwitch' in control.dataset && switchTheme();
}

function onSubmit(event: SubmitEvent): unknown {
  const form = event.target;
  if (!(form instanceof HTMLFormElement)) return;
  if (form.dataset.action || 'files' in form.dataset) event.preventDefault();
  return form.dataset.action ? send(form) : 'files' in form.dataset && downloadTicked(form);
}

function onChange({ target }: Event): void {
  if (!(target instanceof HTMLInputElement) || !target.form) return;
  if ('files' in target.form.dataset) countTicks(target.form, target);
  if (target.name !== '_into') return;
  for (const part of target.form.querySelectorAll<HTMLFieldSetElement>('[data-when]'))
    part.disabled = part.dataset.when !== target.value;
}

function onKey({ key }: KeyboardEvent): unknown {
  const isCovered = document.querySelector('dialog[open], :popover-open');
  return key === 'Escape' && !isCovered && element('#inspector').childElementCount > 0 && inspect('');
}

async function onFocus({ target }: FocusEvent): Promise<void> {
  const list = target instanceof HTMLInputElement ? target.list : null;
  const source = list?.dataset.source;
  if (!list || !source) return;
  delete list.dataset.source;
  const names: string[] = await (await ask(source)).json();
  list.append(...names.map((name) => new Option(name)));
}

function reporting<Given extends Event>(handle: (event: Given) => unknown): (event: Given) => void {
  return (event) => void (async () => handle(event))().catch((failure) => toast(failure.message));
}

addEventListener('click', reporting(onClick));
addEventListener('submit', reporting(onSubmit));
addEventListener('change', onChange);
addEventListener('keydown', reporting(onKey));
addEventListener('focusin', reporting(onFocus));
addEventListener('popstate', () => location.hash || location.reload());
addEventListener('DOMContentLoaded', () => void poll());
