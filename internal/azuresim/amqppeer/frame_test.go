package amqppeer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"testing"

	"pgregory.net/rapid"
)

func TestFramesSurviveARoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number, text := rapid.Uint32().Draw(t, "number"), rapid.String().Draw(t, "text")
		nested := newComposite(errorRecord, symbol(text)).encode()
		sent := frame{
			channel:   rapid.Uint16().Draw(t, "channel"),
			composite: newComposite(performTransfer, uint32Value(number), nested, stringValue(text), yes),
			payload:   rapid.SliceOf(rapid.Byte()).Draw(t, "payload"),
		}
		var wire bytes.Buffer
		if err := writeFrame(&wire, sent); err != nil {
			t.Fatal(err)
		}
		got, err := readFrame(&wire)
		if err != nil || got.channel != sent.channel || !bytes.Equal(got.payload, sent.payload) ||
			got.field(0).number() != number || !bytes.Equal(got.field(1), nested) || got.field(2).text() != text ||
			!got.field(3).isTrue() || got.field(4).isTrue() {
			t.Fatalf("sent %+v, got %+v, %v", sent, got, err)
		}
	})
}

func TestAnyBodyIsReadOrCalledMalformed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		items := rapid.SliceOfN(rapid.Byte(), 0, 200).Draw(t, "items")
		body := append([]byte{codeDescribed, codeSmallUlong, performOpen, codeShortList, byte(len(items))}, items...)
		wire := append(binary.BigEndian.AppendUint32(nil, uint32(frameHeaderSize+len(body))), 2, 0, 0, 0)
		if _, err := readFrame(bytes.NewReader(append(wire, body...))); err != nil && !errors.Is(err, errMalformed) {
			t.Fatalf("got %v, want a frame or errMalformed", err)
		}
	})
}
