// Standing in for a method of one of DSH's services, where DSH has no hook. A test pins each use.

// For as long as the plugin is applied. `around` gets the original, bound, and then the arguments.
export function wrap(ctx, service, method, around) {
  const prototype = Object.getPrototypeOf(service);
  ctx.effect(() => {
    const original = prototype[method];
    prototype[method] = function (...args) {
      return around(original.bind(this), ...args);
    };
    return () => (prototype[method] = original);
  });
}
