// The other workload: writes formulas, then parses and works them out.
var seed = 7;
function pick(count) {
  seed = (seed * 48271) % 2147483647;
  return seed % count;
}

function formula(depth) {
  if (!depth) return String(1 + pick(99));
  return ["(", formula(depth - 1), "+-*/".charAt(pick(4)), formula(pick(depth)), ")"].join(" ");
}

function parse(tokens) {
  var token = tokens.shift();
  if (token !== "(") return { value: parseFloat(token) };
  var node = { left: parse(tokens), operator: tokens.shift(), right: parse(tokens) };
  tokens.shift();
  return node;
}

function value(node) {
  if ("value" in node) return node.value;
  var left = value(node.left), right = value(node.right);
  switch (node.operator) {
    case "+": return left + right;
    case "-": return left - right;
    case "*": return left * right;
    default: return left / right;
  }
}

var results = [];
for (var i = 0; i < 120; i++) {
  var text = formula(4), result = value(parse(text.match(/\d+|\S/g)));
  if (isFinite(result) && result !== eval(text)) throw new RangeError(text);
  results.push(Math.abs(result));
}
results.filter(isFinite).slice(0, 20).concat(Math.max.apply(null, results)).toString();
