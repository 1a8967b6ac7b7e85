// CEL rules by what kube-apiserver makes of them on one object. The cluster tests ask the server; the unit tests ask us.
const string = { type: "string", maxLength: 100 };
const nullable = { ...string, nullable: true };
const integer = { type: "integer" };
const object = (properties: object, more = {}) => ({ type: "object", properties, ...more });
const list = (items: object, more = {}) => ({ type: "array", maxItems: 10, items, ...more });
const mapOf = (values: object) => ({ type: "object", maxProperties: 10, additionalProperties: values });
const set = list(integer, { "x-kubernetes-list-type": "set" });
const ports = list(object({ name: string, port: integer }, { required: ["name"] }), {
  "x-kubernetes-list-type": "map",
  "x-kubernetes-list-map-keys": ["name"],
});
const preserved = { "x-kubernetes-preserve-unknown-fields": true };
const pod = { apiVersion: "v1", kind: "Pod", metadata: { name: "p", labels: { a: "b" } } };

const FIELDS: Record<string, [schema: object, value?: unknown]> = {
  count: [integer, 3],
  ratio: [{ type: "number" }, 2],
  text: [string, "a😀b"],
  absent: [string],
  cleared: [nullable, null],
  port: [{ "x-kubernetes-int-or-string": true, maxLength: 10 }, 80],
  share: [{ "x-kubernetes-int-or-string": true, maxLength: 10 }, "50%"],
  time: [{ ...string, format: "date-time" }, "2024-03-01T01:30:15.25+02:00"],
  day: [{ ...string, format: "date" }, "2024-02-29"],
  wait: [{ ...string, format: "duration" }, "2 days"],
  data: [{ ...string, format: "byte" }, "aGk="],
  "a-b.c/d__e": [integer, 1],
  namespace: [string, "n"],
  numbers: [list(integer), [3, 1, 2]],
  words: [list(string), ["a", "b"]],
  none: [list({ type: "number" }), []],
  holes: [list({ ...integer, nullable: true }), [1, null]],
  labels: [mapOf(string), { a: "1", "b-c": "2", x__dash__y: "3" }],
  sets: [
    list(set),
    [
      [1, 2],
      [2, 1],
      [2, 3],
    ],
  ],
  ports: [
    list(ports),
    [[{ name: "a", port: 1 }, { name: "b" }], [{ name: "b" }, { name: "a", port: 1 }], [{ name: "a", port: 2 }]],
  ],
  nested: [object({ inner: object({ n: integer }), other: object({ n: integer }) }), { inner: { n: 1 } }],
  free: [list({ type: "object", ...preserved }), [{ a: 1 }, { a: 1 }, { a: 2 }, { b: 2 }]],
  nulls: [list(object({ a: nullable, b: nullable })), [{ a: null }, { a: "a" }, { b: null }]],
  pod: [{ type: "object", "x-kubernetes-embedded-resource": true, ...preserved }, pod],
};

const entries = Object.entries(FIELDS);
export const CEL_SCHEMA = object(Object.fromEntries(entries.map(([name, [schema]]) => [name, schema])));
export const CEL_SELF = JSON.parse(
  JSON.stringify(Object.fromEntries(entries.map(([name, [, value]]) => [name, value]))),
);

const lines = ({ raw }: TemplateStringsArray) => raw[0]!.trim().split(/\n\s*/);

export const CEL_CASES = {
  passed: lines`
    self.count / 2 == 1 && self.ratio / 4.0 == 0.5 && self.count > 2.5 && 1u < self.ratio && -7 % 3 == -1
    type(self.count) == int && type(self.ratio) == double && type(self.port) == int && type(self.share) == string
    type(self.nested) == map || type(self.nested) != list
    type(self.time) == google.protobuf.Timestamp && type(self.wait) == google.protobuf.Duration && type(int) == type
    self.port == 80 && self.share != 80 && self.port == 80.0 && self.port in [80, 443]
    self.a__dash__b__dot__c__slash__d__underscores__e == 1 && self.namespace == self.__namespace__
    self.labels.x__dash__y == '3' && self.labels['b-c'] == '2' && !('toString' in self.labels)
    !has(self.absent) && !has(self.cleared) && has(self.ports[0][0].port) && !has(self.ports[0][1].port)
    self.holes.size() == 2 && type(self.holes[1]) == null_type
    self.pod.kind == 'Pod' && self.pod.metadata.name == 'p' && !has(self.pod.metadata.generateName)
    self.sets[0] == self.sets[1] && self.sets[0] == [2, 1] && [2, 1] != self.sets[0] && self.sets[0] != self.sets[2]
    (self.sets[1] + self.sets[2]).map(x, x) == [2, 1, 3] && self.numbers + [1] == [3, 1, 2, 1]
    self.ports[0] == self.ports[1] && (self.ports[0] + self.ports[2]).map(p, p.?port.orValue(0)) == [2, 0]
    self.free[0] == self.free[1] && self.free[0] != self.free[2]
    self.nulls[0] == self.nulls[0] && self.nulls[0] != self.nulls[1] && self.nulls[1] != self.nulls[0]
    self.nulls[0] == self.nulls[2]
    self.free[0] == self.free[3]
    self.time == timestamp('2024-02-29T23:30:15.25Z') && self.day < self.time && self.wait == duration('48h')
    string(self.time) == '2024-03-01T01:30:15.25+02:00' && string(self.day) == '2024-02-29T00:00:00Z'
    self.time.getHours() == 23 && self.time.getHours('+05:30') == 5 && self.time.getMinutes('-00:45') == 45
    self.time.getDayOfYear() == 59 && self.time.getDayOfMonth() == 28 && self.time.getDate() == 29
    self.time.getMonth() == 1 && self.time.getDayOfWeek() == 4 && self.time.getMilliseconds() == 250
    self.time - self.day == duration('23h30m15.25s') && self.day + self.wait > self.time && int(self.day) == 1709164800
    duration('1h30m').getMinutes() == 90 && duration('1.5s').getMilliseconds() == 1500 && duration('-.5h') < duration('0')
    string(duration('90m')) == '5400s' && string(duration('1ns')) == '0.000000001s' && int(duration('1s')) == 1000000000
    self.data == b'hi' && string(self.data) == 'hi' && size(b'é') == 2 && bytes('é') == b'\xc3\xa9' && b'a' + b'b' < b'b'
    string(1e6) == '1e+06' && string(123456.5) == '123456.5' && string(0.00001) == '1e-05' && string(2.0) == '2'
    int('-007') == -7 && int(-2.9) == -2 && uint('5') == 5u && double('.5e1') == 5.0 && bool('T') && double(2u) == 2.0
    -9223372036854775808 < 0 && 0xff == 255 && .5 == 0.5 && 1.0 / 0.0 > 1e308 && 18446744073709551615u > 1
    r'\d' == '\\d' && r'a\' == 'a\\' && '''a'b''' == "a'b" && br'\n' == b'\\n' && '[?' + ',?' == "[?,?" // it's a comment
    self.absent == 'a' || true
    !(self.absent == 'a' && false)
    [0, 1].exists(x, 1 / x == 1) && ![0, 1].all(x, 1 / x == 2)
    size(self.text) == 3 && self.text.charAt(1) == '😀' && self.text.charAt(3) == '' && self.text.substring(2) == 'b'
    self.text.indexOf('b') == 2 && 'abab'.indexOf('a', 1) == 2 && 'abab'.lastIndexOf('ab', 1) == 0 && 'a'.indexOf('b') == -1
    'ab'.indexOf('') == 0 && 'ab'.lastIndexOf('') == 2 && ''.indexOf('a') == -1 && ''.lastIndexOf('a') == -1
    'ab'.indexOf('a', 2) == -1
    'ab'.indexOf('a', 9) == -1
    'ab'.lastIndexOf('a', 9) == -1
    'ab'.indexOf('', 9) == 9
    '\uFFFF' < '😀' && 'Éa'.upperAscii() == 'ÉA' && 'ÉA'.lowerAscii() == 'Éa' && '\u0085 a\uFEFF\n'.trim() == 'a\uFEFF'
    'a,b,c'.split(',', 2) == ['a', 'b,c'] && 'a,b'.split(',', 0) == [] && self.text.split('').size() == 3 && ''.split(',') == ['']
    'aaa'.replace('a', '$&', 2) == '$&$&a' && 'ab'.replace('', '-') == '-a-b-' && 'aa'.replace('a', 'b', 0) == 'aa' && ''.replace('', 'x') == 'x'
    self.words.join() == 'ab' && self.words.join(', ') == 'a, b' && strings.quote('a"\n') == '"a\\"\\n"'
    '%s %d %% %b %o %x %X %x'.format([1.5, 1234567, 5, 8, 255, 'hi', b'a']) == '1.5 1234567 % 101 10 ff 6869 61'
    '%f %.2f'.format([1.5, 1234.567]) == '1.500000 1,234.57'
    '%e'.format([1052.032911275]) == '1.052033×10⁰³'
    '%s %s'.format([['a'], {'b': 1.5, 'a': 2.0}]) == '["a"] {"a":2.000000, "b":1.500000}'
    '%s %s %s %s'.format([self.wait, null, true, int]) == '172800s null true int'
    'ABC'.matches('(?i)^abc$') && matches('é', r'^\pL$') && !'a\n'.matches('^a$') && 'a1'.matches('[[:digit:]]')
    'a12b3'.find('[0-9]+') == '12' && 'a'.find('b') == '' && 'a12b3'.findAll('[0-9]', 2) == ['1', '2'] && 'baac'.findAll('a*') == ['', 'aa', '']
    self.numbers.sum() == 6 && self.none.sum() == 0.0 && self.numbers.min() == 1 && self.words.max() == 'b'
    [duration('1s'), duration('2s')].sum() == duration('3s') && [1u].sum() == 1u && [false, true].isSorted() && !self.numbers.isSorted()
    [1, 2, 1].indexOf(1) == 0 && [1, 2, 1].lastIndexOf(1) == 2 && self.numbers.indexOf(9) == -1
    sets.contains([1, 2], [2, 2]) && sets.equivalent([1, 1], [1]) && !sets.intersects([1], []) && sets.contains([[1]], [[1]])
    self.numbers.filter(x, x > 1) == [3, 2] && self.numbers.map(x, x > 1, x * 2) == [6, 4] && self.numbers.exists_one(x, x == 1)
    self.labels.all(k, v, self.labels[k] == v) && self.numbers.exists(i, v, i == v) && self.numbers.existsOne(i, v, i < v)
    self.numbers.exists_one(i, v, i < v)
    self.numbers.transformList(i, v, i > 0, i * v) == [1, 4] && self.numbers.transformMap(i, v, v) == {0: 3, 1: 1, 2: 2}
    {'a': 'b'}.transformMapEntry(k, v, {v: k}) == {'b': 'a'} && {'a': 1}.transformMap(k, v, v > 1, v) == {}
    [1].all(x, [2].all(x, x == 2) && x == 1) && [1].all(self, self == 1)
    self.?nested.inner.n == optional.of(1) && !self.nested.?other.n.hasValue() && self.numbers[?5] == optional.none()
    has(self.?nested.inner) && !has(self.nested.?other.n) && self.?labels['z'].orValue('none') == 'none'
    self.?absent.or(self.?text).value() == self.text && optional.of(1).orValue(1 / (self.count - 3)) == 1
    self.?count.optMap(x, x + 1).value() == 4 && !self.?count.optFlatMap(x, self.numbers[?x]).hasValue()
    [?self.?absent, ?self.?text, 'c'] == [self.text, 'c'] && {?'a': self.?absent, ?'b': optional.of('c')} == {'b': 'c'}
    'c' in [?optional.of('c')]
    !optional.ofNonZeroValue('').hasValue() && !optional.ofNonZeroValue([]).hasValue() && optional.ofNonZeroValue(1).hasValue()
    self.numbers.first().value() == 3 && !self.none.last().hasValue() && optional.unwrap([self.?absent, self.?text]).size() == 1
    [self.?count].unwrapOpt() == [3]
    isURL('/a') && isURL('mailto:a') && isURL('https://') && isURL('http://a/b c') && !isURL('a/b') && !isURL('') && !isURL('http://a b')
    !isURL('http://a:b') && !isURL('http://a/%zz') && isURL('http://a?%zz') && !isURL('http://a#b') && !isURL('http://[::1')
    url('HTTPS://u:p@[::1]:80/a').getScheme() == 'https' && url('https://u:p@[::1]:80/a').getHost() == '[::1]:80'
    url('https://[::1]:80').getHostname() == '::1' && url('https://a').getPort() == '' && url('//a/b').getHost() == 'a'
    url('https://a/b c/é#d').getEscapedPath() == '/b%20c/%C3%A9' && url('/a%2fb').getEscapedPath() == '/a%2fb'
    url('/?a=1&a=b+c&d&e=%zz&f;g=1').getQuery() == {'a': ['1', 'b c'], 'd': ['']} && url('/a') == url('/a')
    isIP('::') && isIP('1::1.2.3.4') && !isIP('01.2.3.4') && !isIP('::ffff:1.2.3.4') && !isIP('fe80::1%eth0') && !isIP('1:2:3:4::5:6:7:8')
    ip.isCanonical('2001:db8::1:0:0:1') && !ip.isCanonical('2001:DB8::1') && ip.isCanonical('1:0:2:3:4:5:6:7') && string(ip('0:0::1')) == '::1'
    ip('::1').isLoopback() && ip('0.0.0.0').isUnspecified() && ip('fe80::1').isLinkLocalUnicast() && ip('ff12::1').isLinkLocalMulticast()
    ip('10.0.0.1').isGlobalUnicast() && !ip('255.255.255.255').isGlobalUnicast() && ip('::1').family() == 6 && type(ip('::1')) == net.IP
    isCIDR('10.0.0.1/8') && !isCIDR('10.0.0.0/08') && !isCIDR('10.0.0.0/33') && string(cidr('10.0.0.1/8').masked()) == '10.0.0.0/8'
    cidr('10.0.0.1/8').ip() == ip('10.0.0.1') && cidr('::/0').containsIP('1::') && !cidr('::/0').containsIP(ip('1.1.1.1'))
    cidr('10.0.0.0/8').containsCIDR('10.1.0.0/16') && !cidr('10.0.0.0/16').containsCIDR(cidr('10.0.0.0/8')) && cidr('::/64').prefixLength() == 64
    isQuantity('1.5Gi') && !isQuantity('1K') && !isQuantity(' 1') && !isQuantity('') && quantity('1k') == quantity('1000')
    quantity('1Ki').asInteger() == 1024 && quantity('1.5k').isInteger() && !quantity('1000m').isInteger() && !quantity('1.0').isInteger()
    !quantity('1.5Gi').isInteger()
    quantity('1Ti').isInteger()
    !quantity('1Pi').isInteger()
    !quantity('10E').isInteger() && quantity('50m').asApproximateFloat() == 0.05 && sign(quantity('-1')) == -1
    quantity('1').add(2).sub(quantity('500m')).compareTo(quantity('2.5')) == 0 && quantity('1M').isLessThan(quantity('1Mi'))
    isSemver('1.2.3-a.1+b') && !isSemver('v1.2.3') && !isSemver('1.02.3') && !isSemver('1.2.3-01') && !isSemver('1.2')
    isSemver('v01.2', true) && semver('v1', true) == semver('1.0.0') && !isSemver('1.2-a', true) && semver('1.2.03-a', true).patch() == 3
    semver('1.0.0-a').isLessThan(semver('1.0.0')) && semver('1.0.0-a.10').isGreaterThan(semver('1.0.0-a.9')) && semver('1.0.0-1').compareTo(semver('1.0.0-a')) == -1
    semver('1.0.0+a') == semver('1.0.0+b') && semver('1.2.3').minor() == 2
    format.dns1123Label().validate('a.b').hasValue() && !format.dns1123LabelPrefix().validate('a-').hasValue() && format.dns1035Label().validate('1a').hasValue()
    !format.dns1123SubdomainPrefix().validate('a.b-').hasValue() && !format.dns1035LabelPrefix().validate('a-').hasValue()
    !format.qualifiedName().validate('a.b/C').hasValue() && format.labelValue().validate('a/b').value().size() == 1
    !format.uri().validate('/a').hasValue() && format.uuid().validate('a').hasValue() && format.byte().validate('a').hasValue()
    format.byte().validate('').hasValue()
    format.date().validate('2023-02-29').hasValue() && !format.datetime().validate('2024-02-29t10:00:00z').hasValue()
    !format.named('none').hasValue() && format.named('labelValue').hasValue()
  `,
  failed: lines`
    self.count == 4
    self.numbers.exists_one(x, x > 1)
    self.share == 50
  `,
  error: lines`
    self.absent == ''
    self.cleared == ''
    self.absent == '' || false
    self.numbers[3] == 0
    self.numbers[-1] == 0
    self.labels['z'] == ''
    self.share > 1
    size(self.port) > 1
    quantity(self.port).isInteger()
    9223372036854775807 + self.count > 0
    uint(self.count) - 4u > 0u
    1 % (self.count - 3) == 0
    int(self.text) == 0
    int(self.ratio * 1e19) == 0
    double(self.text) == 0.0
    duration(self.text) > self.wait
    timestamp(self.text) > self.time
    self.time + duration('2500000h') + duration('2500000h') - self.day > self.wait
    self.time.getHours('Nowhere/Land') == 0
    self.text.substring(4) == ''
    self.text.substring(2, 1) == ''
    self.text.charAt(4) == ''
    self.text.indexOf('a', -1) == 0
    self.text.matches(self.text + '(')
    string(self.data + b'\xff') == ''
    self.none.min() == 0.0
    [0, 1].exists_one(x, 1 / x == 1)
    [1, 1].transformMapEntry(i, v, {v: i}).size() == 1
    self.?absent.value() == ''
    url(self.text).getHost() == ''
    ip(self.text).family() == 4
    ip.isCanonical(self.text)
    cidr('::/0').containsIP(self.text)
    quantity('0.5').asInteger() == 0
    semver(self.text).major() == 1
  `,
  invalid: lines`
    self.count >
    self.count
    other == 1
    self.typo == 1
    has(self.nested.typo)
    has(self.numbers[0])
    self.count.a == 1
    self.pod.metadata.labels.a == 'b'
    self.free[0].a == 1
    self.ratio == 2
    self.ratio + 1 > 0.0
    self.count == '3'
    self.text == null
    self.time > '2024'
    self.count && true
    (true ? 1 : 'a') == 1
    self.count.startsWith('a')
    size(self.nested) == 1
    self.nested.all(k, true)
    self.nested['inner'].n == 1
    self.numbers['a'] == 1
    self.numbers.all(x, x)
    self.numbers.all(x.y, true)
    self.?count == 3
    self.?count.orValue('a') == 'a'
    self.text.matches('(?=a)')
    duration('1d') > self.wait
    timestamp('2024') > self.time
    9223372036854775808 > 0
  `,
};
