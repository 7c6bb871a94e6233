const controlOf = ({ target }: Event) =>
  target instanceof Element
    ? (target.closest('label') ?? target.closest('button, a, input, [role=option]'))
    : null;

function ignore(event: Event) {
  event.preventDefault();
  event.stopPropagation();
}

/**
 * Makes a double click, or an Enter that is held down, one press. The second would act again, or on
 * whatever the first has put in its place. A button with `data-repeats` takes every press.
 */
export function ignoreSlips() {
  let first: Element | null = null;
  function click(event: MouseEvent) {
    const control = controlOf(event);
    if (event.detail <= 1) first = control;
    else if (control !== first || control?.matches('.button:not([data-repeats])')) ignore(event);
  }
  function keyDown(event: KeyboardEvent) {
    const { target } = event;
    const repeats = target instanceof Element && target.matches('textarea, [data-repeats]');
    if (event.key === 'Enter' && event.repeat && !repeats) ignore(event);
  }
  addEventListener('click', click, { capture: true });
  addEventListener('keydown', keyDown, { capture: true });
}
