// The training workload: keeps a shop's orders as JSON, and sums them up.
var seed = 1;
function pick(count) {
  seed = (seed * 16807) % 2147483647;
  return seed % count;
}

var goods = "bolt nut washer spring hinge bracket rivet".split(" ");
function Order(id) {
  this.id = "A-" + id;
  this.customer = "customer " + pick(20);
  this.lines = [];
  for (var i = pick(4); i >= 0; i--)
    this.lines.push({ item: goods[pick(goods.length)], count: 1 + pick(9), price: pick(900) / 100 });
}

function total(order) {
  return order.lines.reduce(function (sum, line) { return sum + line.count * line.price; }, 0);
}

var totals = {};
for (var id = 0; id < 400; id++) {
  var order = JSON.parse(JSON.stringify(new Order(id)));
  var key = order.customer.replace(/(\w+) (\d+)/, "$2:$1").toUpperCase();
  try {
    if (order.id.indexOf("13") > 0) throw new Error("refused " + order.id);
    totals[key] = (totals[key] || 0) + Math.round(total(order));
  } catch (error) {
    totals[error.message.substring(0, 7)] = 0;
  }
}
Object.keys(totals).sort().map(function (key) { return key + "=" + totals[key].toFixed(1); }).join();
