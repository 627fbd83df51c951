// wechatpay-axios-plugin against the stand-in. It verifies the signature of every successful reply.

import { advance, control, includes, key, local, newNumber, nextMorning, openInbox, sandboxURL } from './sandbox.js';

import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import plugin from 'wechatpay-axios-plugin';

const { Aes, Formatter, Hash, Rsa, Wechatpay } = plugin;

const inbox = await openInbox('');
const serialOf = (pem) => new X509Certificate(pem).serialNumber;

/** A merchant who knows only one of WeChat's two keys. */
class Merchant {
  constructor(folder, mchid, appid, wechatKeyID, wechatKey) {
    Object.assign(this, { mchid, appid, wechatKeyID, wechatKey: Rsa.from(wechatKey, Rsa.KEY_TYPE_PUBLIC) });
    this.apiV3Key = key(`${folder}/api_v3_key.txt`);
    this.sdk = new Wechatpay({
      baseURL: `${sandboxURL}/`,
      proxy: false,
      maxRedirects: 0,
      headers: { 'Wechatpay-Serial': wechatKeyID },
      mchid,
      serial: serialOf(key(`${folder}/apiclient_cert.pem`)),
      privateKey: key(`${folder}/apiclient_key.pem`),
      certs: { [wechatKeyID]: wechatKey },
    });
  }

  post = (path, body) => this.#request(path, 'post', body, {});
  get = (path, params) => this.#request(path, 'get', undefined, { params });

  async #request(path, method, body, config) {
    try {
      return (await this.sdk.client.request(path, method, body, config)).data;
    } catch (error) {
      throw new Error(`${path}: ${error.code} ${error.response?.status} ${JSON.stringify(error.response?.data) ?? error.message}`);
    }
  }

  encrypt = (text) => Rsa.encrypt(text, this.wechatKey);
  decrypt = ({ ciphertext, nonce, associated_data }) => Aes.AesGcm.decrypt(ciphertext, this.apiV3Key, nonce, associated_data);

  /** Returns the latest callback's event and content, once the SDK has verified and decrypted it. */
  lastCallback() {
    const { headers, body } = inbox.received.at(-1);
    assert.equal(headers['wechatpay-serial'], this.wechatKeyID);
    assert.ok(Math.abs(Formatter.timestamp() - headers['wechatpay-timestamp']) <= 300);
    const signed = Formatter.response(headers['wechatpay-timestamp'], headers['wechatpay-nonce'], body);
    assert.ok(Rsa.verify(signed, headers['wechatpay-signature'], this.wechatKey), 'the SDK refuses the signature');
    const { event_type, resource } = JSON.parse(body);
    return { event_type, ...JSON.parse(this.decrypt(resource)) };
  }

  /** Returns a bill's rows and summary, once its hash has been checked. */
  async bill(kind, params) {
    const { download_url, hash_value } = await this.get(`v3/bill/${kind}`, { ...params, tar_type: 'GZIP' });
    const link = new URL(local(download_url));
    const config = { params: Object.fromEntries(link.searchParams), responseType: 'arraybuffer' };
    const file = gunzipSync((await this.sdk.client.request(link.pathname, 'get', undefined, config)).data);
    assert.equal(Hash.sha1(file), hash_value);
    return Formatter.castCsvBill(file);
  }
}

const certificate = key('wechat-partner/platform_cert.pem');
const direct = new Merchant('wechat', '1900000001', 'wx5a0d0b0c00000001', 'PUB_KEY_ID_0119000000012025010100000000000001', key('wechat/pub_key.pem'));
const platform = new Merchant('wechat-partner', '1900000002', 'wx5a0d0b0c00000002', serialOf(certificate), certificate);
const sub_mchid = '1900000101';

const order = () => ({ out_trade_no: newNumber('ORDER'), description: '脐橙', notify_url: inbox.url, amount: { total: 100_00, currency: 'CNY' } });
const directOrder = (more) => ({ ...order(), mchid: direct.mchid, appid: direct.appid, ...more });
const platformOrder = (more) => ({ ...order(), sp_mchid: platform.mchid, sp_appid: platform.appid, sub_mchid, ...more });

async function pay(merchant, { out_trade_no }) {
  includes(await control('POST', `/payments/${out_trade_no}/pay`), { deliveries: [{ accepted: true }] });
  const callback = merchant.lastCallback();
  includes(callback, { event_type: 'TRANSACTION.SUCCESS', out_trade_no, trade_state: 'SUCCESS', amount: { total: 100_00 } });
  return callback.transaction_id;
}

test('the platform certificate can be downloaded and decrypted', async () => {
  const { data } = await platform.get('v3/certificates');
  assert.deepEqual(data.map((c) => [c.serial_no, platform.decrypt(c.encrypt_certificate)]), [[serialOf(certificate), certificate]]);
});

for (const [kind, answer, more] of [
  ['native', 'code_url', {}],
  ['jsapi', 'prepay_id', { payer: { openid: 'oBuyer0000000000000000000001' } }],
  ['app', 'prepay_id', {}],
  ['h5', 'h5_url', { scene_info: { payer_client_ip: '127.0.0.1', h5_info: { type: 'Wap' } } }],
]) {
  test(`direct: a payment by ${kind}, and its queries`, async () => {
    const asked = directOrder(more);
    assert.ok((await direct.post(`v3/pay/transactions/${kind}`, asked))[answer]);
    includes(await direct.get(`v3/pay/transactions/out-trade-no/${asked.out_trade_no}`, { mchid: direct.mchid }), { trade_state: 'NOTPAY' });
    const id = await pay(direct, asked);
    includes(await direct.get(`v3/pay/transactions/id/${id}`, { mchid: direct.mchid }), { trade_state: 'SUCCESS', out_trade_no: asked.out_trade_no });
  });
}

test('direct: closing an order', async () => {
  const asked = directOrder();
  await direct.post('v3/pay/transactions/native', asked);
  const path = `v3/pay/transactions/out-trade-no/${asked.out_trade_no}`;
  await direct.post(`${path}/close`, { mchid: direct.mchid });
  includes(await direct.get(path, { mchid: direct.mchid }), { trade_state: 'CLOSED' });
  await assert.rejects(direct.get('v3/pay/transactions/out-trade-no/UNKNOWN', { mchid: direct.mchid }), /404 .*ORDER_NOT_EXIST/);
});

test('direct: a refund, its callback and its query', async () => {
  const asked = directOrder();
  await direct.post('v3/pay/transactions/native', asked);
  const transaction_id = await pay(direct, asked);
  const out_refund_no = newNumber('REFUND');
  const amount = { refund: 30_00, total: 100_00, currency: 'CNY' };
  includes(await direct.post('v3/refund/domestic/refunds', { transaction_id, out_refund_no, amount, notify_url: inbox.url }), { status: 'PROCESSING' });
  await advance('5s');
  includes(direct.lastCallback(), { event_type: 'REFUND.SUCCESS', out_refund_no, refund_status: 'SUCCESS', amount: { refund: 30_00 } });
  includes(await direct.get(`v3/refund/domestic/refunds/${out_refund_no}`), { status: 'SUCCESS', amount });
});

test('direct: a transfer with an encrypted name, its callback and its query', async () => {
  const transfers = 'v3/fund-app/mch-transfer/transfer-bills';
  const out_bill_no = newNumber('TRANSFER');
  const sent = await direct.post(transfers, {
    appid: direct.appid,
    out_bill_no,
    transfer_scene_id: '1005',
    openid: 'oLeader000000000000000000001',
    user_name: direct.encrypt('张三'),
    transfer_amount: 12_34,
    transfer_remark: '佣金',
    notify_url: inbox.url,
    transfer_scene_report_infos: [
      { info_type: '岗位类型', info_content: '团长' },
      { info_type: '报酬说明', info_content: '团购佣金' },
    ],
  });
  includes(sent, { state: 'WAIT_USER_CONFIRM' });
  includes(await control('GET', `/transfers/${out_bill_no}`), { payee_name: '张三' });
  await control('POST', `/transfers/${out_bill_no}/resolve`);
  includes(direct.lastCallback(), { event_type: 'MCHTRANSFER.BILL.FINISHED', out_bill_no, state: 'SUCCESS', transfer_amount: 12_34 });
  includes(await direct.get(`${transfers}/out-bill-no/${out_bill_no}`), { state: 'SUCCESS', transfer_bill_no: sent.transfer_bill_no });
});

test('the SDK refuses what the stand-in signs wrongly', async () => {
  for (const effect of ['bad_signature', 'probe_signature']) {
    const asked = directOrder();
    await control('POST', '/faults', { operation: 'create_payment', effect });
    await assert.rejects(direct.post('v3/pay/transactions/native', asked), /EV3_RES_HEADER_SIGNATURE_DIGEST/);
    await control('POST', `/payments/${asked.out_trade_no}/pay`, { effect });
    assert.throws(() => direct.lastCallback(), /refuses the signature/);
  }
});

test('the stand-in refuses what is signed with another key', async () => {
  const stranger = new Merchant('wechat-partner', direct.mchid, direct.appid, serialOf(certificate), certificate);
  await assert.rejects(stranger.post('v3/pay/transactions/native', directOrder()), /401 .*SIGN_ERROR/);
});

test('direct sharing: add, share with two, query, return and unfreeze', async () => {
  const { appid } = direct;
  const company = { type: 'MERCHANT_ID', account: '1900000301', name: direct.encrypt('示例科技有限公司') };
  const person = { type: 'PERSONAL_OPENID', account: 'oHelper000000000000000000001' };
  for (const receiver of [company, person]) {
    includes(await direct.post('v3/profitsharing/receivers/add', { appid, ...receiver, relation_type: 'DISTRIBUTOR' }), { account: receiver.account });
  }
  const asked = directOrder({ settle_info: { profit_sharing: true } });
  await direct.post('v3/pay/transactions/native', asked);
  const transaction_id = await pay(direct, asked);
  await advance('1m');
  const unsplit = async () => (await direct.get(`v3/profitsharing/transactions/${transaction_id}/amounts`)).unsplit_amount;
  assert.equal(await unsplit(), 99_40);

  const out_order_no = newNumber('SHARE');
  const receivers = [
    { ...company, amount: 5_00, description: '服务费' },
    { ...person, amount: 10_00, description: '佣金' },
  ];
  includes(await direct.post('v3/profitsharing/orders', { appid, transaction_id, out_order_no, receivers, unfreeze_unsplit: false }), { state: 'PROCESSING' });
  await advance('2s');
  includes(await direct.get(`v3/profitsharing/orders/${out_order_no}`, { transaction_id }), {
    state: 'FINISHED',
    receivers: receivers.map(({ account, amount }) => ({ account, amount, result: 'SUCCESS' })),
  });
  assert.equal(await unsplit(), 84_40);

  const out_return_no = newNumber('RETURN');
  await direct.post('v3/profitsharing/return-orders', { out_order_no, out_return_no, return_mchid: company.account, amount: 2_00, description: '退款' });
  includes(await direct.get(`v3/profitsharing/return-orders/${out_return_no}`, { out_order_no }), { result: 'SUCCESS', amount: 2_00 });

  await direct.post('v3/profitsharing/orders/unfreeze', { transaction_id, out_order_no: newNumber('RELEASE'), description: '解冻' });
  await advance('2s');
  assert.equal(await unsplit(), 0);
});

test('收付通: closing an order', async () => {
  const asked = platformOrder();
  await platform.post('v3/pay/partner/transactions/native', asked);
  const path = `v3/pay/partner/transactions/out-trade-no/${asked.out_trade_no}`;
  await platform.post(`${path}/close`, { sp_mchid: platform.mchid, sub_mchid });
  includes(await platform.get(path, { sp_mchid: platform.mchid, sub_mchid }), { trade_state: 'CLOSED' });
});

test('收付通: a combined order, its callback, its query and its closing', async () => {
  const place = async () => {
    const names = [sub_mchid, '1900000102'].map((sub_mchid) => ({ mchid: platform.mchid, sub_mchid, out_trade_no: newNumber('ORDER') }));
    const sub_orders = names.map((name) => ({ ...name, description: '脐橙', attach: '深圳分店', amount: { total_amount: 50_00, currency: 'CNY' } }));
    const combined = { combine_appid: platform.appid, combine_mchid: platform.mchid, combine_out_trade_no: newNumber('CART') };
    const combine_payer_info = { openid: 'oBuyer0000000000000000000002' };
    assert.ok((await platform.post('v3/combine-transactions/jsapi', { ...combined, sub_orders, combine_payer_info, notify_url: inbox.url })).prepay_id);
    return { names, combined, path: `v3/combine-transactions/out-trade-no/${combined.combine_out_trade_no}` };
  };

  const paid = await place();
  await control('POST', `/payments/${paid.combined.combine_out_trade_no}/pay`);
  const sub_orders = paid.names.map((name) => ({ ...name, trade_state: 'SUCCESS', amount: { total_amount: 50_00, payer_amount: 50_00 } }));
  includes(platform.lastCallback(), { event_type: 'TRANSACTION.SUCCESS', ...paid.combined, sub_orders });
  includes(await platform.get(paid.path), { ...paid.combined, sub_orders });

  const { names, path } = await place();
  const close = (sub_orders) => platform.post(`${path}/close`, { combine_appid: platform.appid, sub_orders });
  await assert.rejects(close(names.slice(1)), /INVALID_REQUEST/);
  const alone = `v3/pay/partner/transactions/out-trade-no/${names[0].out_trade_no}/close`;
  await assert.rejects(platform.post(alone, { sp_mchid: platform.mchid, sub_mchid }), /ORDER_NOT_EXIST/);
  await close(names);
  includes(await platform.get(path), { sub_orders: [{ trade_state: 'CLOSED' }, { trade_state: 'CLOSED' }] });
  await assert.rejects(platform.get('v3/combine-transactions/out-trade-no/NEVER'), /404 .*ORDERNOTEXIST/);
});

test('收付通: add, share with two, query, return, finish and refund', async () => {
  const sharing = 'v3/ecommerce/profitsharing';
  const { appid } = platform;
  const helper = 'oHelper000000000000000000002';
  const person = { appid, type: 'PERSONAL_OPENID', account: helper, encrypted_name: platform.encrypt('张三'), relation_type: 'DISTRIBUTOR' };
  includes(await platform.post(`${sharing}/receivers/add`, person), { account: helper });
  const asked = platformOrder({ settle_info: { profit_sharing: true }, payer: { sp_openid: 'oBuyer0000000000000000000002' } });
  await platform.post('v3/pay/partner/transactions/jsapi', asked);
  const transaction_id = await pay(platform, asked);
  await advance('1m');
  const unsplit = async () => (await platform.get(`${sharing}/orders/${transaction_id}/amounts`)).unsplit_amount;

  const share = { sub_mchid, transaction_id, out_order_no: newNumber('SHARE') };
  const receivers = [
    { type: 'MERCHANT_ID', receiver_account: platform.mchid, amount: 5_00, description: '服务费' },
    { type: 'PERSONAL_OPENID', receiver_account: helper, amount: 10_00, description: '佣金' },
  ];
  includes(await platform.post(`${sharing}/orders`, { appid, ...share, receivers, finish: false }), { status: 'PROCESSING' });
  await advance('2s');
  includes(await platform.get(`${sharing}/orders`, share), {
    status: 'FINISHED',
    receivers: receivers.map(({ receiver_account, amount }) => ({ receiver_account, amount, result: 'SUCCESS' })),
  });
  assert.equal(await unsplit(), 84_40);

  const back = { sub_mchid, out_order_no: share.out_order_no, out_return_no: newNumber('RETURN') };
  await platform.post(`${sharing}/returnorders`, { ...back, return_mchid: platform.mchid, amount: 2_00, description: '退款' });
  includes(await platform.get(`${sharing}/returnorders`, back), { result: 'SUCCESS', amount: 2_00 });

  const release = { ...share, out_order_no: newNumber('RELEASE') };
  await platform.post(`${sharing}/finish-order`, { ...release, description: '完结' });
  await advance('2s');
  includes(await platform.get(`${sharing}/orders`, release), { status: 'FINISHED', finish_amount: 84_40 });
  assert.equal(await unsplit(), 0);

  const out_refund_no = newNumber('REFUND');
  const amount = { refund: 20_00, total: 100_00, currency: 'CNY' };
  await platform.post('v3/ecommerce/refunds/apply', { sub_mchid, sp_appid: appid, transaction_id, out_refund_no, amount, notify_url: inbox.url });
  await advance('5s');
  includes(platform.lastCallback(), { event_type: 'REFUND.SUCCESS', sub_mchid, out_refund_no });
  includes(await platform.get(`v3/ecommerce/refunds/out-refund-no/${out_refund_no}`, { sub_mchid }), { status: 'SUCCESS' });
});

test('收付通: a subsidy, and its return after a refund', async () => {
  const asked = platformOrder({ settle_info: { profit_sharing: true, subsidy_amount: 20_00 } });
  await platform.post('v3/pay/partner/transactions/native', asked);
  const transaction_id = await pay(platform, asked);
  await advance('1m');
  const unsplit = async () => (await platform.get(`v3/ecommerce/profitsharing/orders/${transaction_id}/amounts`)).unsplit_amount;
  const about = { sub_mchid, transaction_id, description: '满减' };
  await assert.rejects(platform.post('v3/ecommerce/subsidies/cancel', about), /400 .*INVALID_REQUEST/);
  const subsidy = await platform.post('v3/ecommerce/subsidies/create', { ...about, out_subsidy_no: newNumber('SUBSIDY'), amount: 20_00 });
  includes(subsidy, { result: 'SUCCESS', amount: 20_00 });
  assert.equal(await unsplit(), 119_40);

  const amount = { refund: 50_00, total: 100_00, currency: 'CNY' };
  const refund = { sub_mchid, sp_appid: platform.appid, transaction_id, out_refund_no: newNumber('REFUND'), amount, notify_url: inbox.url };
  const { refund_id } = await platform.post('v3/ecommerce/refunds/apply', refund);
  await advance('5s');
  const back = { ...about, out_order_no: newNumber('RETURN'), refund_id, subsidy_id: subsidy.subsidy_id, amount: 10_00 };
  includes(await platform.post('v3/ecommerce/subsidies/return', back), { result: 'SUCCESS', amount: 10_00 });
  assert.equal(await unsplit(), 59_70);
});

test("a day's bills, as the SDK reads them", async () => {
  const bill_date = await nextMorning();
  const asked = directOrder();
  await direct.post('v3/pay/transactions/native', asked);
  const id = await pay(direct, asked);
  await nextMorning();

  includes(await direct.bill('tradebill', { bill_date, bill_type: 'ALL' }), {
    rows: [{ 微信订单号: id, 商户订单号: asked.out_trade_no, 交易状态: 'SUCCESS', 订单金额: '100.00' }],
    summary: { 总交易单数: '1', 订单总金额: '100.00' },
  });
  includes(await direct.bill('fundflowbill', { bill_date, account_type: 'BASIC' }), {
    rows: [
      { 微信支付业务单号: id, 收支类型: '收入', '收支金额(元)': '100.00' },
      { 微信支付业务单号: id, 收支类型: '支出', '收支金额(元)': '0.60' },
    ],
    summary: { 收入金额: '100.00', 支出金额: '0.60' },
  });
});
