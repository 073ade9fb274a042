package plan

import (
	"bytes"
	"encoding/gob"
	"sync"
)

// RegisterNodes lets encoding/gob carry nodes, for the same build of the engine to decode.
var RegisterNodes = sync.OnceFunc(func() {
	for _, n := range []Node{
		&Scan{}, &Values{}, &Series{}, &Shuffled{}, &Broadcast{}, &Filter{}, &Project{},
		&Expand{}, &Aggregate{}, &Sort{}, &Limit{}, &Exchange{}, &Join{}, &Build{}, &Window{}, &Unnest{}, &Union{}, &Draw{},
		&Shared{}, &Recursion{}, &Previous{}, &WholeGroups{},
	} {
		gob.Register(n)
	}
})

func encode(value any) ([]byte, error) {
	RegisterNodes()
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(value)
	return out.Bytes(), err
}

func decode[T any](data []byte) (value T, err error) {
	RegisterNodes()
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&value)
	return value, err
}

// Encode returns the task as bytes.
func (t Task) Encode() ([]byte, error) { return encode(t) }

// DecodeTask is the inverse of Encode.
func DecodeTask(data []byte) (Task, error) { return decode[Task](data) }

// A flatPlan holds the rows of each Shared once, since written out in full they could double at each level.
type flatPlan struct {
	Root   Node
	Shared map[int]Node
	LastID ColumnID
}

// Encode returns a physical plan as bytes, with some of its scans replaced.
func Encode(root Node, ids *IDs, replacements map[*Scan]*Scan) ([]byte, error) {
	flat := flatPlan{Shared: map[int]Node{}, LastID: ids.last}
	var flatten func(Node) Node
	flatten = func(n Node) Node {
		switch n := n.(type) {
		case *Shared:
			if flat.Shared[n.ID] == nil {
				flat.Shared[n.ID] = flatten(n.Rows)
			}
			return &Shared{ID: n.ID, Output: n.Output}
		case *Scan:
			if other := replacements[n]; other != nil {
				return other
			}
		}
		return MapInputs(n, flatten)
	}
	flat.Root = flatten(root)
	return encode(flat)
}

// Decode is the inverse of Encode.
func Decode(data []byte) (Node, *IDs, error) {
	flat, err := decode[flatPlan](data)
	if err != nil {
		return nil, nil, err
	}
	Walk(flat.Root, func(n Node) {
		if shared, ok := n.(*Shared); ok {
			shared.Rows = flat.Shared[shared.ID]
		}
	})
	return flat.Root, &IDs{flat.LastID}, nil
}
