package eventlog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/OneOfOne/xxhash"
	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"
)

// Spark's lz4, snappy and LZF logs use the framings of three Java libraries, not the standard ones.
const (
	lz4Magic    = "LZ4Block"
	snappyMagic = "\x82SNAPPY\x00"
	lzfMagic    = "ZV"
)

// blockReader reads a stream of independently compressed blocks.
type blockReader struct {
	in io.Reader
	// next decodes one block, which may be empty. It returns io.EOF only between blocks.
	next func(*blockReader) ([]byte, error)

	stored, plain []byte
	unread        []byte
	err           error
}

func (r *blockReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 && r.err == nil {
		r.unread, r.err = r.next(r)
	}
	if r.err != nil {
		return 0, r.err
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// header reads the first bytes of a block. They are valid until the next read.
func (r *blockReader) header(size int) ([]byte, error) {
	r.stored = resize(r.stored, size)
	_, err := io.ReadFull(r.in, r.stored)
	return r.stored, err
}

// body reads bytes that a header promised.
func (r *blockReader) body(size int) ([]byte, error) {
	body, err := r.header(size)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return body, err
}

func resize(buffer []byte, size int) []byte { return slices.Grow(buffer[:0], size)[:size] }

func errBlock(codec string) error { return fmt.Errorf("a block of %s data is corrupt", codec) }

// lz4Block reads a block of lz4-java's LZ4BlockOutputStream.
func (r *blockReader) lz4Block() ([]byte, error) {
	const (
		headerBytes            = 21
		methodRaw, methodLZ4   = 0x10, 0x20
		checksumSeed, checkMax = 0x9747b28c, 1<<28 - 1
	)
	header, err := r.header(headerBytes)
	if err != nil {
		return nil, err
	}
	method, capacity := header[8]&0xf0, uint32(1)<<(10+header[8]&0x0f)
	storedSize := binary.LittleEndian.Uint32(header[9:])
	plainSize := binary.LittleEndian.Uint32(header[13:])
	checksum := binary.LittleEndian.Uint32(header[17:])
	if string(header[:8]) != lz4Magic || method != methodRaw && method != methodLZ4 ||
		plainSize > capacity || storedSize > capacity {
		return nil, errBlock("lz4")
	}
	if storedSize == 0 && plainSize == 0 {
		return nil, nil // An end mark, which another stream may follow.
	}
	block, err := r.body(int(storedSize))
	if err != nil {
		return nil, err
	}
	if method == methodLZ4 {
		r.plain = resize(r.plain, int(plainSize))
		n, err := lz4.UncompressBlock(block, r.plain)
		if err != nil {
			return nil, errBlock("lz4")
		}
		block = r.plain[:n]
	}
	if len(block) != int(plainSize) || xxhash.Checksum32S(block, checksumSeed)&checkMax != checksum {
		return nil, errBlock("lz4")
	}
	return block, nil
}

// snappyBlock reads a chunk of snappy-java's SnappyOutputStream, or the header that begins each stream.
func (r *blockReader) snappyBlock() ([]byte, error) {
	const streamHeaderBytes = 16
	header, err := r.header(4)
	if err != nil {
		return nil, err
	}
	if string(header) == snappyMagic[:4] {
		_, err := r.body(streamHeaderBytes - len(header))
		return nil, err
	}
	storedSize := binary.BigEndian.Uint32(header)
	if storedSize > maxBlockBytes {
		return nil, errBlock("snappy")
	}
	block, err := r.body(int(storedSize))
	if err != nil {
		return nil, err
	}
	if size, err := snappy.DecodedLen(block); err != nil || size > maxBlockBytes {
		return nil, errBlock("snappy")
	}
	if r.plain, err = snappy.Decode(r.plain[:cap(r.plain)], block); err != nil {
		return nil, errBlock("snappy")
	}
	return r.plain, nil
}

// lzfBlock reads a chunk of compress-lzf's LZFOutputStream.
func (r *blockReader) lzfBlock() ([]byte, error) {
	const kindRaw, kindLZF = 0, 1
	header, err := r.header(5)
	if err != nil {
		return nil, err
	}
	kind, storedSize := header[2], int(binary.BigEndian.Uint16(header[3:]))
	if string(header[:2]) != lzfMagic || kind > kindLZF {
		return nil, errBlock("LZF")
	}
	if kind == kindRaw {
		return r.body(storedSize)
	}
	block, err := r.body(2 + storedSize)
	if err != nil {
		return nil, err
	}
	r.plain = resize(r.plain, int(binary.BigEndian.Uint16(block)))
	if !expandLZF(r.plain, block[2:]) {
		return nil, errBlock("LZF")
	}
	return r.plain, nil
}

// expandLZF reports whether src decodes to exactly the length of dst.
func expandLZF(dst, src []byte) bool {
	filled := 0
	for len(src) > 1 {
		length, low := int(src[0]>>5), int(src[0]&31)
		src = src[1:]
		if length == 0 {
			literal := low + 1
			if literal > len(src) || literal > len(dst)-filled {
				return false
			}
			filled += copy(dst[filled:], src[:literal])
			src = src[literal:]
			continue
		}
		if length == 7 {
			if len(src) < 2 {
				return false
			}
			length, src = length+int(src[0]), src[1:]
		}
		from, end := filled-(low<<8|int(src[0]))-1, filled+length+2
		src = src[1:]
		if from < 0 || end > len(dst) {
			return false
		}
		// A match may overlap its own output, and then repeats it.
		for filled < end {
			filled += copy(dst[filled:end], dst[from:filled])
		}
	}
	return len(src) == 0 && filled == len(dst)
}
