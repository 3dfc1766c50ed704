import pytest
from pydantic import TypeAdapter, ValidationError

from edge.notify.settings import ChannelSettings, by_name

WEBHOOK = {"kind": "webhook", "url": "https://room.example/hook", "secret": "whsec_" + "A" * 32}
DC09 = {"kind": "dc09", "url": "tcp://centre.example:5000", "account": "1234"}
XML = {"headers": {"content-type": "text/xml"}}
parse = TypeAdapter(ChannelSettings).validate_python


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (WEBHOOK | {"url": "room.example/s3cret"}, "https://"),
        (WEBHOOK | {"url": "https://user:s3cret/x@room.example"}, "https://"),
        (WEBHOOK | {"secret": "s3cret"}, "whsec_"),
        ({"kind": "mqtt", "url": "mqtt://user:s3cret@broker.example"}, "username"),
        ({"kind": "mqtt", "url": "mqtt://broker.example", "ca_file": "ca.pem"}, "mqtts://"),
        ({"kind": "mqtt", "url": "mqtt://broker.example", "prefix": "site/#"}, "pattern"),
        (DC09 | {"url": "tcp://centre.example"}, "port"),
        (DC09 | {"key_text": "s3cret"}, "16, 24 or 32"),
        (DC09 | {"key_text": ""}, "16, 24 or 32"),
        (DC09 | {"key_hex": "s3cret"}, "hex"),
        ({"kind": "relay"}, "either port"),
        ({"kind": "relay", "port": "/dev/ttyUSB1", "alarm_line": "dtr"}, "a line each"),
        ({"kind": "relay", "port": "/dev/ttyUSB1", "active_low": True}, "does not go with port"),
        ({"kind": "relay", "port": "/dev/ttyUSB1", "pause_line": "dtr"}, "a line each"),
        ({"kind": "relay", "port": "/dev/ttyUSB1", "pause_pin": 4}, "does not go with port"),
        (DC09 | {"events": ["fire.reset"]}, "fire.reset needs fire.alarm"),
        (WEBHOOK | {"events": ["fire.peak"]}, "any of 'fire.suspect', 'fire.alarm'"),
        (WEBHOOK | {"events": "fire.alarm"}, "square brackets"),
        (WEBHOOK | {"url": "https://{{unit}}.example/s3cret"}, "only in the path or the query"),
        (WEBHOOK | {"url": "https://room.example/{{s3cret}}"}, "none of id"),
        (WEBHOOK | {"url": "https://room.example/{{wide_picture}}"}, "none of id"),
        (WEBHOOK | {"body": '{"s3cret": "{{zone}"}'}, "none of id"),
        (WEBHOOK | {"body": '{"s3cret": "{zone}"}'}, "two braces"),
        (WEBHOOK | {"body": "token=s3cret&zone={{zone}}"}, "give a Content-Type"),
        (WEBHOOK | {"body": "s3cret", "headers": {"Content-Type": "text/csv"}}, "must be JSON, XML"),
        (WEBHOOK | XML | {"body": "<s3cret><![CDATA[{{zone}}]]></s3cret>"}, "CDATA"),
        (WEBHOOK | XML | {"body": "<s3cret><!-- {{zone}} --></s3cret>"}, "not valid text/xml"),
        (WEBHOOK | XML | {"body": "<s3cret><{{zone}}/></s3cret>"}, "not valid text/xml"),
        (WEBHOOK | {"body": "{{camera_id}}"}, "needs camera_ids"),
        (WEBHOOK | {"body": "{}", "method": "GET"}, "only one of"),
        (WEBHOOK | {"headers": {"Authorization: s3cret": ""}}, "no colon"),
        (WEBHOOK | {"headers": {"X-Key": "s3cret\nX: y"}}, "one line"),
        (WEBHOOK | {"password": "s3cret"}, "need username"),
        ({"kind": "modbus", "zones": {"Bay": 100}}, "99"),
        ({"kind": "apprise", "url": "pigeon://s3cret"}, "Apprise URL"),
    ],
)
def test_a_wrong_table_names_the_cause_and_no_secret(table, cause):
    with pytest.raises(ValidationError) as caught:
        parse(table)
    message = caught.value.errors()[0]["msg"]
    assert cause in message and "s3cret" not in message


def test_every_channel_gets_a_name_of_its_own():
    tables = [WEBHOOK | {"name": "webhook-2"}, WEBHOOK, WEBHOOK, DC09]
    assert list(by_name([parse(table) for table in tables])) == ["webhook-2", "webhook", "webhook-3", "dc09"]
