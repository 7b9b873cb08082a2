package amqppeer

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Descriptors, from sections 2.7, 3.4 and 5.3 of the specification.
const (
	heartbeat          = 0x00 // stands for the empty frame, which has no descriptor
	performOpen        = 0x10
	performBegin       = 0x11
	performAttach      = 0x12
	performFlow        = 0x13
	performTransfer    = 0x14
	performDisposition = 0x15
	performDetach      = 0x16
	performEnd         = 0x17
	performClose       = 0x18
	errorRecord        = 0x1d
	stateAccepted      = 0x24
	saslMechanisms     = 0x40
	saslInit           = 0x41
	saslOutcome        = 0x44
)

const (
	saslHeader = "AMQP\x03\x01\x00\x00"
	amqpHeader = "AMQP\x00\x01\x00\x00"
	anonymous  = "ANONYMOUS"

	frameHeaderSize = 8
	maxFrameSize    = 65536 // Service Bus's; every request and reply here fits one frame
)

type frame struct {
	channel uint16
	composite
	payload []byte
}

func readFrame(r io.Reader) (frame, error) {
	var header [frameHeaderSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return frame{}, err
	}
	size, offset := binary.BigEndian.Uint32(header[:]), 4*uint32(header[4])
	if size > maxFrameSize || offset < frameHeaderSize || offset > size {
		return frame{}, fmt.Errorf("%w: a frame of %d bytes with its body at %d", errMalformed, size, offset)
	}
	body := make([]byte, size-frameHeaderSize)
	if _, err := io.ReadFull(r, body); err != nil {
		return frame{}, err
	}
	f := frame{channel: binary.BigEndian.Uint16(header[6:])}
	if size == offset {
		return f, nil
	}
	performative, payload, err := cut(body[offset-frameHeaderSize:])
	if err != nil {
		return frame{}, err
	}
	f.payload = payload
	f.composite, err = performative.composite()
	return f, err
}

func writeFrame(w io.Writer, f frame) error {
	var body []byte
	if f.descriptor != heartbeat {
		body = slices.Concat(f.encode(), f.payload)
	}
	var frameType byte
	if f.descriptor >= saslMechanisms {
		frameType = 1
	}
	header := append(binary.BigEndian.AppendUint32(nil, uint32(frameHeaderSize+len(body))), frameHeaderSize/4, frameType)
	_, err := w.Write(append(binary.BigEndian.AppendUint16(header, f.channel), body...))
	return err
}

// handshake takes a new connection through SASL, which admits anyone: the
// tokens come later, on $cbs.
func handshake(conn io.ReadWriter) error {
	if err := exchangeHeaders(conn, saslHeader); err != nil {
		return err
	}
	if err := writeFrame(conn, frame{composite: newComposite(saslMechanisms, symbol(anonymous))}); err != nil {
		return err
	}
	choice, err := readFrame(conn)
	if err != nil {
		return err
	}
	if choice.descriptor != saslInit || choice.field(0).text() != anonymous {
		return errors.New("the client did not choose anonymous SASL")
	}
	if err := writeFrame(conn, frame{composite: newComposite(saslOutcome, value{codeUbyte, 0})}); err != nil {
		return err
	}
	return exchangeHeaders(conn, amqpHeader)
}

func exchangeHeaders(conn io.ReadWriter, header string) error {
	got := make([]byte, len(header))
	if _, err := io.ReadFull(conn, got); err != nil {
		return err
	}
	if string(got) != header {
		return fmt.Errorf("protocol header %q, want %q", got, header)
	}
	_, err := io.WriteString(conn, header)
	return err
}
