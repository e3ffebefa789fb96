package eventlog

import (
	"bufio"
	"bytes"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

const (
	zstdMagic     = "\x28\xb5\x2f\xfd"
	pzstdMagic    = "\x50\x2a\x4d\x18"
	gzipMagic     = "\x1f\x8b"
	lz4FrameMagic = "\x04\x22\x4d\x18"

	readAheadBytes = 32 << 10
)

// zstdDecoders keeps decoders, whose windows cost more to allocate than a small log does to read.
var zstdDecoders sync.Pool

// plainText is a file's content with its compression removed.
type plainText struct {
	*bufio.Reader
	borrowed []*zstd.Decoder
}

// decompress picks codecs by magic bytes, because people rename and recompress logs.
// The caller must release the result.
func decompress(stored io.Reader, limit *allowance) *plainText {
	text := &plainText{Reader: bufio.NewReaderSize(spending{stored, limit}, readAheadBytes)}
	for range maxLayers {
		layer, err := text.nextLayer()
		if err != nil {
			layer = failingReader{err}
		}
		if layer == nil {
			break
		}
		text.Reader = bufio.NewReader(spending{layer, limit})
	}
	return text
}

// nextLayer returns nil for content that is not compressed.
func (t *plainText) nextLayer() (io.Reader, error) {
	switch in := t.Reader; {
	case t.has(0, zstdMagic), t.has(0, pzstdMagic):
		return t.borrowZstd()
	case t.has(0, gzipMagic):
		return gzip.NewReader(in)
	case t.has(0, lz4FrameMagic):
		return lz4.NewReader(in), nil
	case t.has(0, lz4Magic):
		return &blockReader{in: in, next: (*blockReader).lz4Block}, nil
	case t.has(0, snappyMagic):
		return &blockReader{in: in, next: (*blockReader).snappyBlock}, nil
	case t.has(0, lzfMagic+"\x00"), t.has(0, lzfMagic+"\x01"):
		return &blockReader{in: in, next: (*blockReader).lzfBlock}, nil
	}
	return nil, nil
}

// has reports whether the unread content holds magic at the offset.
func (t *plainText) has(offset int, magic string) bool {
	head, err := t.Peek(offset + len(magic))
	return err == nil && bytes.HasSuffix(head, []byte(magic))
}

func (t *plainText) borrowZstd() (io.Reader, error) {
	decoder, ok := zstdDecoders.Get().(*zstd.Decoder)
	if !ok {
		var err error
		// With a concurrency of one it starts no goroutine, so the pool may drop it unclosed.
		decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1),
			zstd.WithDecoderMaxWindow(maxZstdWindow), zstd.WithDecoderLowmem(false))
		if err != nil {
			return nil, err
		}
	}
	t.borrowed = append(t.borrowed, decoder)
	return decoder, decoder.Reset(t.Reader)
}

func (t *plainText) release() {
	for _, decoder := range t.borrowed {
		if decoder.Reset(nil) == nil {
			zstdDecoders.Put(decoder)
		}
	}
	t.borrowed = nil
}

type failingReader struct{ err error }

func (f failingReader) Read([]byte) (int, error) { return 0, f.err }
