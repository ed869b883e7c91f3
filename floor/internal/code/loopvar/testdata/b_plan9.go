package m

func elsewhere() {
	for i := 0; i < 3; i++ { // tells
		go func() { println(i) }()
	}
}
