// Command sample has one of everything that is mutated, and prints a digit for each of a few inputs.
package main

import "os"

const refused = 8

func judge(age int, role string) int {
	switch role {
	case "root":
		return refused
	}
	if age > 2 &&
		role != "" {
		return age - 1
	}
	return 0
}

func main() {
	os.Stdout.Write([]byte{digit(2, "user"), digit(3, "user"), digit(3, ""), digit(1, "root")})
}

func digit(age int, role string) byte { return "0123456789"[judge(age, role)] }
